#include "workflow/target.h"

namespace gpusetup {

StackTarget target_of(Context& context, const Generation& generation) {
  StackTarget target{context.machine()};
  StackTarget earlier = load_target(generation, context.host(), context.catalog());
  if (context.settings.machine.empty() && !target.machine.has_gpu() && earlier.machine.has_gpu() &&
      earlier.machine.platform() == target.machine.platform()) {
    context.settings.has_remembered_target = true;
    return earlier;
  }
  // What was allowed for one kind of card is not for another.
  if (std::ranges::equal(earlier.machine.known_gpus(), target.machine.known_gpus(), {},
                         &Gpu::capability, &Gpu::capability)) {
    target.allowed = earlier.allowed;
  }
  return target;
}

StackTarget choose_target(Context& context, const Recipe& recipe) {
  StackTarget target{context.machine()};
  if (!recipe.suits_any_machine() && target.machine.package_os() == platform::os()) {
    const Stacks stacks(context.home());
    if (const auto current = stacks.current(recipe.name)) target = target_of(context, *current);
  }
  Strings& allowed = context.settings.allowed;
  for (const std::string code :
       {no_nvcc_code, cpu_build_code, code_missing_code, jit_failed_code}) {
    if (contains(allowed, code)) add_once(target.allowed, code);
  }
  append(allowed, target.allowed);
  return target;
}

}  // namespace gpusetup
