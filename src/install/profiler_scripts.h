#pragma once

#include <filesystem>
#include <map>

#include "lock/lock.h"

namespace gpusetup {

/// The text of a script for each profiler that is among the toolkit's files, by its path. All paths
/// start at the stack's root. Each source and release keeps these programs somewhere else, and
/// NVIDIA's own scripts expect its installer's folders or fail on a path with a space.
[[nodiscard]] std::map<std::string, std::string> profiler_scripts(
    const Lock& lock, const std::vector<std::filesystem::path>& toolkit_files);

}  // namespace gpusetup
