// What the home and the machine already have of a stack, which decides the steps.
#pragma once

#include "plan/steps.h"
#include "recipe/recipe.h"
#include "workflow/context.h"

namespace gpusetup {

struct Target {
  Generation generation;
  InstallState state;
};

/// The activation that the options or the recipe ask for. Fails if this OS does not support it.
[[nodiscard]] std::optional<Activation> wanted_activation(const Context& context,
                                                          const Recipe& recipe, Os os);

[[nodiscard]] Target read_install_state(Context& context, const Recipe& recipe,
                                        const Machine& machine, const Lock& lock, bool is_dry_run);

}  // namespace gpusetup
