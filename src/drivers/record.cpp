#include "drivers/record.h"

#include "base/json.h"

namespace gpusetup {

NLOHMANN_JSON_SERIALIZE_ENUM(DriverStage, {{DriverStage::begun, "begun"},
                                           {DriverStage::installed, "installed"},
                                           {DriverStage::working, "working"},
                                           {DriverStage::rolled_back, "rolled-back"}})

namespace {

constexpr const char* record_name = "driver.json";

std::int64_t now() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now())
      .time_since_epoch()
      .count();
}

}  // namespace

void DriverRecord::ask_for_reboot() { reboot_asked = now(); }

bool DriverRecord::awaits_reboot(const Computer& computer) const {
  return now() - computer.uptime().count() < reboot_asked;
}

std::optional<DriverRecord> load_driver_record(const Home& home) {
  DriverRecord record;
  const bool found =
      load_json(home.root() / record_name, formats::driver_record, [&](const Json& json) {
        const Json& previous = json.at("previous");
        record = {.stage = json.at("stage").get<DriverStage>(),
                  .previous = {.version = previous.at("version"),
                               .packages = previous.at("packages").get<Versions>(),
                               .was_from_installer = previous.at("was_from_installer"),
                               .cuda_driver = previous.at("cuda_driver"),
                               .switched_graphics = previous.at("switched_graphics")},
                  .reboot_asked = json.at("reboot_asked"),
                  .at_reboot = json.at("at_reboot")};
      });
  return found ? std::optional(record) : std::nullopt;
}

void save_driver_record(const Home& home, const DriverRecord& record) {
  const PreviousDriver& previous = record.previous;
  save_json(home.root() / record_name, formats::driver_record,
            {{"stage", record.stage},
             {"previous",
              {{"version", previous.version},
               {"packages", previous.packages},
               {"was_from_installer", previous.was_from_installer},
               {"cuda_driver", previous.cuda_driver},
               {"switched_graphics", previous.switched_graphics}}},
             {"reboot_asked", record.reboot_asked},
             {"at_reboot", record.at_reboot}});
}

}  // namespace gpusetup
