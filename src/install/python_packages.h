// The Python environment is the user's to change. What they change is reported, never undone.
#pragma once

#include <filesystem>

#include "base/finding.h"
#include "lock/lock.h"
#include "store/stacks.h"

namespace gpusetup {

/// Empty if the stack has no Python.
[[nodiscard]] std::filesystem::path site_packages(const Lock& lock,
                                                  const std::filesystem::path& root);
[[nodiscard]] Versions installed_packages(const Lock& lock, const std::filesystem::path& root);

/// A note on what has been added, changed or removed since the generation was built.
[[nodiscard]] Findings find_drift(const Lock& lock, const Generation& generation);

/// A warning with the `packages` lines for what the user added to `old` and `replacement` lacks.
[[nodiscard]] Findings find_left_behind(const Lock& old_lock, const Generation& old,
                                        const Record& replacement);

}  // namespace gpusetup
