#pragma once

#include <functional>
#include "environment/environment.h"
#include "install/installer.h"
#include "workflow/prepare.h"

namespace gpusetup {

/// A stack as it would be installed, before anything has changed.
struct Plan {
  std::unique_ptr<Prepared> prepared;
  Generation generation;  ///< The generation to build, or the current one if nothing changes.
  InstallState state;
  Findings findings;

  /// The variables that the stack would have.
  [[nodiscard]] Environment environment() const;
};

struct ApplyResult {
  InstallResult installed;
  Lock lock;
  Machine machine;  ///< The machine that the stack was chosen for, after any change of driver.
  std::optional<Version> driver;
  Decisions decided;
};

/// Finds out what `apply_recipe` would do. Writes nothing, and uses no network.
[[nodiscard]] Plan plan_recipe(Context& context);

/// Installs and verifies the recipe of the settings. `announce` is called before the first step.
/// Unless `needs_machine` is set, a recipe that is the same for all machines probes none.
[[nodiscard]] ApplyResult apply_recipe(Context& context, bool needs_machine,
                                       const std::function<void(const Plan&)>& announce);

enum class PackageChange { add, drop };

/// Applies the current folder's recipe with these packages added to `key`, or dropped from it. A
/// project that has no recipe gets one. The file is written
/// only afterwards, and only if the stack is accepted, so no failure or kill can leave it changed.
[[nodiscard]] ApplyResult change_packages(Context& context, PackageChange change,
                                          const std::string& key, const Strings& packages,
                                          const std::function<void(const Plan&)>& announce);

}  // namespace gpusetup
