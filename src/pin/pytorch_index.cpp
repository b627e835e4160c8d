// Makes sure that the PyTorch wheel is the chosen build, whichever index has it.
#include "base/package_name.h"
#include "pin/parts.h"

namespace gpusetup {
namespace {

/// PyTorch's index also has stale copies of common packages, so it is asked only for PyTorch and
/// for these, which are compiled against one of its builds.
const Strings pytorch_companions = {"torchvision",    "torchaudio", "torchtext",
                                    "torchcodec",     "torchao",    "torchrec",
                                    "torch-tensorrt", "xformers",   "fbgemm-gpu"};

Solution solve_with_pytorch_index(WheelQuery query, const std::string& main, const Machine& machine,
                                  Sources& sources) {
  const auto has_address = [&](const std::string& text) {
    return package_of(text) == main && has(text, "@");
  };
  if (std::ranges::any_of(query.requirements, has_address)) {
    query.framework_index.clear();
    return sources.solve_wheels(query, machine);
  }
  query.from_framework_index = {main};
  query.own_dates[main] = std::nullopt;
  Strings undecided = pytorch_companions;
  const auto takes_from_index = [&](const std::string& name) {
    if (std::erase(undecided, name) == 0) return false;
    const WheelQuery probe{.python = query.python,
                           .requirements = {name},
                           .framework_index = query.framework_index,
                           .from_framework_index = {name},
                           .alone = true};
    if (!sources.solve_wheels(probe, machine).conflict.empty()) return false;
    query.from_framework_index.push_back(name);
    query.own_dates[name] = std::nullopt;  // That index gives no dates.
    return true;
  };
  for (const std::string& requirement : query.requirements) {
    const std::string name = package_of(requirement);
    if (has(requirement, "@")) std::erase(undecided, name);  // It has an address of its own.
    if (!has(requirement, ";")) takes_from_index(name);      // A marker may leave it out.
  }
  for (;;) {  // A companion can also be a dependency of another package.
    Solution solution = sources.solve_wheels(query, machine);
    bool found_more = false;
    for (const Artifact& package : solution.packages) found_more |= takes_from_index(package.name);
    if (!found_more) return solution;
  }
}

}  // namespace

Solution solve_wheels(WheelQuery query, const Release* build, const Machine& machine,
                      Sources& sources) {
  if (build == nullptr || build->build == custom_build) {
    return sources.solve_wheels(query, machine);
  }
  if (!query.framework_index.empty()) {
    return solve_with_pytorch_index(query, build->package, machine, sources);
  }
  Solution solution = sources.solve_wheels(query, machine);
  // The default index's wheel is that build too, though its version does not say so.
  if (const std::size_t tag = solution.conflict.find("+" + build->build);
      tag != std::string::npos) {
    const std::size_t start = solution.conflict.rfind(' ', tag) + 1;
    const std::string pin = solution.conflict.substr(start, tag - start);
    if (package_of(pin) == build->package) {
      query.overrides.push_back(pin + "," + build->versions.bounds());
      solution = sources.solve_wheels(query, machine);
    }
  }
  const Artifact* main = solution.find(build->package);
  if (main == nullptr || !is_other_build(main->version, *build)) return solution;
  // The user's extra index won over the default build, since 2.8.0+cpu sorts after 2.8.0.
  query.requirements.push_back(main->name +
                               "===" + main->version.substr(0, main->version.find('+')) +
                               (build->is_default ? "" : "+" + build->build));
  Solution exact = sources.solve_wheels(query, machine);
  return exact.conflict.empty() ? exact : solution;
}

}  // namespace gpusetup
