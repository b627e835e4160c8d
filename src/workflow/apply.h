#pragma once

#include <functional>
#include "draft/draft.h"
#include "environment/environment.h"
#include "install/installer.h"
#include "workflow/context.h"

namespace gpusetup {

/// A stack as it would be installed, before anything has changed.
struct Plan {
  const StackRequest& request;
  const Proposal& proposal;
  const InstallState& state;
  const Findings& findings;
};

struct ApplyResult {
  InstallResult installed;
  Lock lock;
  Machine machine;  ///< The machine that the stack was chosen for, after any change of driver.
  std::optional<Version> driver;
};

/// Finds out what `apply_recipe` would do, and the variables that the stack would have. Writes
/// nothing, and uses no network.
void plan_recipe(Context& context,
                 const std::function<void(const Plan&, const Environment&)>& show);

/// Installs and verifies the recipe of the settings. `announce` is called before the first step.
/// Unless `needs_machine` is set, a recipe that is the same for all machines probes none.
[[nodiscard]] ApplyResult apply_recipe(Context& context, bool needs_machine,
                                       const std::function<void(const Plan&)>& announce);

}  // namespace gpusetup
