// Whether an installed generation is still as it was built.
#pragma once

#include "store/contents.h"
#include "store/generation.h"

namespace gpusetup {

struct Condition {
  /// The generation has files to restore, which can be done in place.
  bool is_damaged = false;
  /// Why the generation must be rebuilt; empty if it can stay.
  std::string beyond_repair;
};

/// The generation's lock; nothing if its lock file or its record is gone.
[[nodiscard]] std::optional<Lock> lock_of(const Generation& generation);
[[nodiscard]] Condition find_condition(const Generation& generation, const Lock& lock,
                                       IntegrityCheck integrity);

}  // namespace gpusetup
