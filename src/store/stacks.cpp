#include "store/stacks.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/collections.h"
#include "base/files.h"
#include "base/json.h"
#include "plan/folders.h"

namespace gpusetup {
namespace {

constexpr const char* state_name = "stack.json";

}  // namespace

NLOHMANN_JSON_SERIALIZE_ENUM(Status, {{Status::unverified, "unverified"},
                                      {Status::partly_verified, "partly-verified"},
                                      {Status::verified, "verified"},
                                      {Status::failed, "failed"}})

std::string to_string(Status status) { return Json(status).get<std::string>(); }

Finding Generation::missing(const fs::path& file) const {
  return {.code = "damaged-home",
          .summary = fmt::format("the stack `{}` is damaged", name),
          .cause = fmt::format("`{}` is missing", file.string()),
          .remedy = "apply its recipe again"};
}

Record Generation::record() const {
  Record record;
  const bool found = load_json(record_file(), [&](const Json& json) {
    json.at("stack").get_to(record.versions);
    json.at("status").get_to(record.status);
    json.at("variables").get_to(record.environment.variables);
    json.at("search_paths").get_to(record.environment.search_paths);
    json.at("python_packages").get_to(record.python_packages);
    for (const Json& copy : json.value("copies", Json::array())) {
      record.copies.push_back({copy.at("from"), copy.at("to"), scope_named(copy.at("scope"))});
    }
    record.copies_are_whole = json.value("copies_are_whole", true);
  });
  if (!found) fail(Exit::bad_input, missing(record_file()));
  return record;
}

Environment Generation::environment() const {
  const Record built = record();
  if (!built.copies_are_whole) return built.environment;
  return in_use(built.environment, StackFolders{root}, built.copies);
}

void Generation::save(const Record& record) const {
  Json copies = Json::array();
  for (const Copy& copy : record.copies) {
    copies.push_back({{"from", copy.from}, {"to", copy.to}, {"scope", to_string(copy.scope)}});
  }
  save_json(record_file(), {{"stack", record.versions},
                            {"status", record.status},
                            {"variables", record.environment.variables},
                            {"search_paths", record.environment.search_paths},
                            {"python_packages", record.python_packages},
                            {"copies", copies},
                            {"copies_are_whole", record.copies_are_whole}});
}

void Generation::set_status(Status status) const {
  Record updated = record();
  if (std::exchange(updated.status, status) != status) save(updated);
}

Stacks::State Stacks::state(const std::string& name) const {
  State state;
  load_json(folder_ / name / state_name, [&](const Json& json) {
    state = {json.at("current"), json.at("previous"), json.at("highest")};
  });
  return state;
}

Generation Stacks::generation(const std::string& name, int number) const {
  return {name, number, folder_ / name / std::to_string(number)};
}

Strings Stacks::names() const {
  Strings names;
  for (const fs::path& folder : list_folder(folder_)) {
    if (fs::exists(folder / state_name)) names.push_back(folder.filename().string());
  }
  return names;
}

std::optional<Generation> Stacks::current(const std::string& name) const {
  const int number = state(name).current;
  return number == 0 ? std::nullopt : std::optional(generation(name, number));
}

std::optional<Generation> Stacks::previous(const std::string& name) const {
  const int number = state(name).previous;
  return number == 0 ? std::nullopt : std::optional(generation(name, number));
}

Generation Stacks::next(const std::string& name) const {
  return generation(name, state(name).highest + 1);
}

void Stacks::make_current(const Generation& generation) const {
  platform::sync_tree(generation.root);
  const State before = state(generation.name);
  save_json(folder_ / generation.name / state_name,
            {{"current", generation.number},
             {"previous", before.current},
             {"highest", std::max(before.highest, generation.number)}});
}

bool Stacks::has_traces(const std::string& name) const {
  return fs::exists(folder_ / name / state_name) || !generations(name).empty();
}

Findings Stacks::remove(const std::string& name) const {
  // The state goes first, so that an interrupted removal leaves no half of a stack in the list.
  fs::remove(folder_ / name / state_name);
  Findings findings;
  for (const Generation& each : generations(name)) append(findings, discard(each));
  return findings;
}

}  // namespace gpusetup
