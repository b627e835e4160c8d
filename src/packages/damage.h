// Whether the packages that micromamba, uv and pip installed still have their files. Each is
// compared with the list that its installer wrote, so no record of gpusetup's own is needed.
#pragma once

#include <filesystem>

#include "packages/installed.h"
#include "store/contents.h"

namespace gpusetup {

struct PackageDamage {
  std::size_t files_checked = 0;
  Strings of_conda;              ///< Messages. micromamba can repair only by rebuilding it all.
  Strings of_wheels;             ///< A message for each damaged file of a wheel.
  std::vector<Artifact> wheels;  ///< The wheels to restore.
  std::vector<std::filesystem::path> edited;
};

/// `built` lists the Python packages as they were installed. A package that the user has since
/// replaced with another version is not checked. A wheel's file is hashed only if it has changed
/// since the install: by its modification time or, with `IntegrityCheck::hashes`, by its ctime.
[[nodiscard]] PackageDamage find_package_damage(const Lock& lock, const std::filesystem::path& root,
                                                const Versions& built, IntegrityCheck integrity);

// Some packages list files that they do not install, or list wrong hashes. These functions correct
// and date the lists of a fresh install, so that only later changes count as damage.

void settle_wheel_list(const InstalledPackage& package);
void settle_conda_lists(const std::filesystem::path& prefix);

}  // namespace gpusetup
