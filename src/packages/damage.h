// Whether the packages that micromamba, uv and pip installed still have their files. Each is
// compared with the list that its installer wrote, so no record of gpusetup's own is needed.
#pragma once

#include <filesystem>

#include "packages/installed.h"
#include "store/contents.h"

namespace gpusetup {

struct PackageDamage {
  std::size_t files_checked = 0;
  Strings of_conda;              ///< In words. micromamba can only make a whole new environment.
  Strings of_wheels;             ///< In words.
  std::vector<Artifact> wheels;  ///< Those to restore.
  std::vector<std::filesystem::path> edited;
};

/// `built` has the Python packages as they were installed. One that the user has since replaced
/// with another version is theirs, and is not looked at. A wheel's file is hashed only if it has
/// changed since the install: by its date, or with `IntegrityCheck::hashes` by the system's own
/// note.
[[nodiscard]] PackageDamage find_package_damage(const Lock& lock, const std::filesystem::path& root,
                                                const Versions& built, IntegrityCheck integrity);

// Some packages list files that they do not install, or list wrong hashes. These make the lists of
// a fresh install true, and date them, so that only what happens later counts as damage.

void settle_wheel_list(const InstalledPackage& package);
void settle_conda_lists(const std::filesystem::path& prefix);

}  // namespace gpusetup
