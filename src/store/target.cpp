#include "store/target.h"

#include "base/files.h"
#include "base/json.h"
#include "lock/lock_file.h"
#include "machine/machine_file.h"

namespace gpusetup {
namespace {

fs::path target_file(const Generation& generation) {
  return generation.own_folder() / "target.json";
}

/// With no card the variable has nvcc's oldest target, which says nothing.
std::vector<Gpu> cards_of_variable(const Generation& generation) {
  const auto lock = load_lock(generation.lock_file());
  if (!lock || lock->targets.empty() || lock->env.contains("CUDAARCHS")) return {};
  const Strings named =
      split(value_of(generation.record().environment.variables, "CUDAARCHS"), ";");
  std::vector<Gpu> cards;
  for (const Version& target : lock->targets) {
    if (contains(named, architecture_numbers({target}).front())) {
      cards.push_back({.capability = target});
    }
  }
  if (cards.size() == 1 && cards.front().capability == lock->targets.front()) cards.clear();
  return cards;
}

}  // namespace

void save_target(const Generation& generation, const StackTarget& target) {
  update_file(target_file(generation), to_text({{"format", formats::stack_target},
                                                {"machine", kind_of(target.machine)},
                                                {"allowed", target.allowed}}));
}

StackTarget load_target(const Generation& generation, const Machine& host, const Catalog& catalog) {
  StackTarget target{host};
  try {
    const fs::path file = target_file(generation);
    if (load_json(file, formats::stack_target, [&](const Json& json) {
          target = {read_machine(parse_yaml(json.at("machine").dump(), file.string()), catalog),
                    json.at("allowed").get<Strings>()};
        })) {
      return target;
    }
    target.allowed = {cpu_build_code, code_missing_code, jit_failed_code};
    if (host.has_gpu()) return target;
    if (const std::vector<Gpu> cards = cards_of_variable(generation); !cards.empty()) {
      target.machine.gpus = cards;
      target.machine.lacks_driver = false;
    }
  } catch (const Failure&) {
    // A damaged record must not stop the `apply` that writes it anew.
  }
  return target;
}

}  // namespace gpusetup
