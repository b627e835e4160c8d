// Which of a lock file's stacks serves an order. Pure.
#pragma once

#include "draft/draft.h"
#include "lock/lock_file.h"

namespace gpusetup {

struct LockChoice {
  /// The one that fits; otherwise the nearest, whose versions are worth keeping.
  std::optional<Lock> lock;
  std::string mismatch;          ///< Why none fits; empty if one does.
  std::optional<Version> glibc;  ///< That which its files were chosen for.
};

/// One fits if drafting from it leaves nothing to pin and changes no file.
[[nodiscard]] LockChoice choose_locked(const LockFile& stacks, const StackRequest& request);

}  // namespace gpusetup
