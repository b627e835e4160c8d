// The home's record of the last change of driver, kept in `driver.json`.
#pragma once

#include "machine/computer.h"
#include "plan/driver_steps.h"
#include "store/home.h"

namespace gpusetup {

enum class DriverStage {
  begun,      ///< The change was interrupted or failed, or only prepared for the driver.
  installed,  ///< The driver should work after a reboot.
  working,
  rolled_back,
};

struct DriverRecord {
  DriverStage stage = DriverStage::begun;
  PreviousDriver previous;
  /// When a reboot was asked for, in seconds since 1970; 0 if none was.
  std::int64_t reboot_asked = 0;
  std::string at_reboot;  ///< What a person must do during that reboot.

  void ask_for_reboot();
  [[nodiscard]] bool awaits_reboot(const Computer& computer) const;
};

[[nodiscard]] std::optional<DriverRecord> load_driver_record(const Home& home);
void save_driver_record(const Home& home, const DriverRecord& record);

}  // namespace gpusetup
