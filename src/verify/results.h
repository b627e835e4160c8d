#pragma once

#include <map>
#include <set>
#include <string>

#include "store/generation.h"
#include "verify/check.h"

namespace gpusetup {

/// The results of checks that run together, and a hash of all that they depend on.
struct CheckGroup {
  std::string inputs;
  Checks checks;
  std::size_t cuda_devices = 0;
  std::set<std::string> imports;  ///< As in CheckRunner.
};
using CheckGroups = std::map<std::string, CheckGroup>;

/// The groups that neither failed nor warned when the generation was last checked. None if that is
/// not known.
[[nodiscard]] CheckGroups load_check_groups(const Generation& generation);
/// Writes nothing if only details, such as times, differ from what is saved.
void save_check_groups(const Generation& generation, CheckGroups groups);

}  // namespace gpusetup
