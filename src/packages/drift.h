// The Python environment is the user's to add to. What they install is reported, never undone.
#pragma once

#include <filesystem>

#include "base/finding.h"
#include "lock/lock.h"
#include "store/stacks.h"

namespace gpusetup {

/// A note on what has been added, changed or removed since the generation was built.
[[nodiscard]] Findings find_drift(const Lock& lock, const Generation& generation);

/// A warning that says how to reinstall the user's additions to `old` that `replacement` lacks.
[[nodiscard]] Findings find_left_behind(const Lock& old_lock, const Generation& old,
                                        const Record& replacement);

}  // namespace gpusetup
