// The Python environment is the user's to add to. What they install is reported, never undone.
#pragma once

#include <filesystem>

#include "base/finding.h"
#include "lock/lock.h"
#include "packages/installed.h"
#include "store/stacks.h"

namespace gpusetup {

/// A note on what has been added, changed or removed since the generation was built.
[[nodiscard]] Findings find_drift(const Lock& lock, const Generation& generation);

/// The packages that the user has installed in the generation, or put in place of the recipe's. An
/// old editable install counts as one whose metadata is its `.egg-link`, and has no version.
[[nodiscard]] std::vector<InstalledPackage> find_users_packages(const Lock& lock,
                                                                const Generation& generation);

/// Whether it came from a folder, a file or an address, and not from an index.
[[nodiscard]] bool is_direct(const InstalledPackage& package);

/// A warning that says how to install the packages of `old` again; none if there are none.
[[nodiscard]] Findings warn_left_behind(const std::vector<InstalledPackage>& packages,
                                        const Strings& reasons, const Generation& old);

/// That warning, for the user's packages that a rollback from `current` to `previous` leaves.
[[nodiscard]] Findings find_rolled_back(const Generation& current, const Generation& previous);

}  // namespace gpusetup
