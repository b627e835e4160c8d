// Whether a stack's Python and conda packages still have their files. Each is compared with the
// list that its installer wrote, so this works for stacks of any release.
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
  std::vector<std::filesystem::path> edited;  ///< Files of wheels.
  Strings edited_of_conda;                    ///< Relative to the generation.
};

/// `built` lists the Python packages as they were installed. A package that the user has since
/// replaced with another version is not checked. A file is hashed if its date has changed. With
/// `IntegrityCheck::hashes` every shared file is hashed, and any other whose ctime has changed.
[[nodiscard]] PackageDamage find_package_damage(const Lock& lock, const std::filesystem::path& root,
                                                const Versions& built, IntegrityCheck integrity);

// Some packages list files that they do not install, or list wrong hashes. These functions correct
// and date the lists of a fresh install, so that only later changes count as damage.

void settle_wheel_list(const InstalledPackage& package);
void settle_conda_lists(const std::filesystem::path& prefix);

/// The files, relative to `prefix`, of the conda package that brought this Python package.
[[nodiscard]] Strings conda_files_of(const std::filesystem::path& prefix,
                                     const InstalledPackage& package);

[[nodiscard]] Strings all_conda_files(const std::filesystem::path& prefix);

}  // namespace gpusetup
