#pragma once

#include "workflow/prepare.h"

namespace gpusetup {

struct LockUpdate {
  std::filesystem::path recipe;  ///< For a built-in recipe, the path of its copy.
  LockFile stacks;
  bool changed = false;
  Findings findings;
};

/// Pins the recipe for each `--machine`, or else the lock file's machines, or else the host, and
/// writes the lock file. Locked parts stay while they fit. The caller holds the home's lock.
[[nodiscard]] LockUpdate update_lock(Context& context);

}  // namespace gpusetup
