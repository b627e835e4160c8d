#include "verify/results.h"

#include <algorithm>

#include "base/files.h"
#include "base/json.h"
#include "base/secrets.h"

namespace gpusetup {

NLOHMANN_JSON_SERIALIZE_ENUM(Stage, {{Stage::installed, "installed"},
                                     {Stage::built, "built"},
                                     {Stage::ran_in_opencl, "ran-in-opencl"},
                                     {Stage::ran_on_gpu, "ran-on-the-gpu"}})

namespace {

fs::path results_file(const Generation& generation) {
  return generation.own_folder() / "checks.json";
}

bool have_same_results(const CheckGroups::value_type& left, const CheckGroups::value_type& right) {
  return left.first == right.first && left.second.inputs == right.second.inputs &&
         std::ranges::equal(left.second.checks, right.second.checks, {}, &Check::result,
                            &Check::result);
}

}  // namespace

CheckGroups load_check_groups(const Generation& generation) {
  CheckGroups groups;
  const auto read = [&](const Json& json) {
    for (const auto& [name, saved] : json.at("groups").items()) {
      CheckGroup& group = groups[name];
      saved.at("inputs").get_to(group.inputs);
      saved.at("cuda_devices").get_to(group.cuda_devices);
      saved.at("imports").get_to(group.imports);
      for (const Json& item : saved.at("checks")) {
        Check& check = group.checks.emplace_back();
        item.at("name").get_to(check.name);
        item.at("stage").get_to(check.stage);
        item.at("detail").get_to(check.detail);
        check.result = item.at("passed").get<bool>() ? Result::passed : Result::skipped;
      }
    }
  };
  try {
    load_json(results_file(generation), formats::check_results, read);
  } catch (const Failure&) {
    groups.clear();  // The checks then simply run again.
  }
  return groups;
}

void save_check_groups(const Generation& generation, CheckGroups groups) {
  std::erase_if(groups, [](const auto& group) {
    return std::ranges::any_of(group.second.checks, [](const Check& check) {
      return check.result == Result::failed || check.warning;
    });
  });
  if (std::ranges::equal(groups, load_check_groups(generation), have_same_results)) return;
  Json saved = Json::object();
  for (const auto& [name, group] : groups) {
    Json checks = Json::array();
    for (const Check& check : group.checks) {
      checks.push_back({{"name", check.name},
                        {"stage", check.stage},
                        {"passed", check.result == Result::passed},
                        {"detail", without_credentials(check.detail)}});
    }
    saved[name] = {{"inputs", group.inputs},
                   {"checks", checks},
                   {"cuda_devices", group.cuda_devices},
                   {"imports", group.imports}};
  }
  save_json(results_file(generation), formats::check_results, {{"groups", saved}});
}

}  // namespace gpusetup
