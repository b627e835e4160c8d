#pragma once

#include "workflow/prepare.h"

namespace gpusetup {

struct LockUpdate {
  std::filesystem::path recipe;  ///< For a built-in one, the copy that was made of it.
  LockFile stacks;
  bool changed = false;
  Findings findings;
};

/// Pins the recipe for each machine of the command, or else of its lock, or else for this one, and
/// writes the lock. What is locked stays while it fits. The caller holds the home's lock.
[[nodiscard]] LockUpdate update_lock(Context& context);

}  // namespace gpusetup
