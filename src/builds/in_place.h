// An editable package loads its compiled files from its own folder, which all generations share.
// So each generation keeps its own copy of them, and puts them back when it becomes current.
#pragma once

#include "packages/installed.h"
#include "store/generation.h"

namespace gpusetup {

/// In such a package's metadata, the folder with those copies.
constexpr const char* in_place_folder = "gpusetup-in-place";

/// Each copy of the generation, with its place in the package's own folder.
[[nodiscard]] std::map<std::filesystem::path, std::filesystem::path> in_place_files(
    const Generation& generation, const Lock& lock);

/// Libraries are replaced if they differ. Other files that a build made are only put back if they
/// are missing. Returns whether any file was written.
bool restore_in_place_files(const Generation& generation, const Lock& lock);

/// Points an editable package at `folder`, if its wheel was built in another.
void move_editable(const InstalledPackage& package, const std::filesystem::path& folder);

}  // namespace gpusetup
