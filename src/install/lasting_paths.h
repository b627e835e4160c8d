#pragma once

#include <string>

#include "base/finding.h"
#include "lock/lock.h"
#include "store/home.h"
#include "store/lasting_folder.h"

namespace gpusetup {

/// Points a stack's lasting paths at its current generation, or deletes them if it has none. Writes
/// nothing if they are right. The caller holds the home's lock.
[[nodiscard]] Findings update_lasting_paths(const Home& home, const std::string& name);

/// Makes a virtual environment that the generation's Python creates name the lasting `python`.
void tell_python_of_lasting_path(const Lock& lock, const Generation& generation);

}  // namespace gpusetup
