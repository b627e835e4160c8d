#pragma once

#include "base/finding.h"
#include "base/progress.h"
#include "lock/lock.h"
#include "store/generation.h"

namespace gpusetup {

struct BuiltGeneration {
  const Lock& lock;
  const Generation& generation;
};

/// Gives a new generation what the user has added to the Python of the old one: packages, editable
/// projects, and files that no package owns. Returns a warning that names what could not be taken,
/// and another if the packages now conflict. `variables` are those of a process in the new one.
[[nodiscard]] Findings carry_users_packages(const BuiltGeneration& from, const BuiltGeneration& to,
                                            const Variables& variables, Progress& progress);

}  // namespace gpusetup
