#pragma once

#include "catalog/catalog.h"
#include "lock/lock.h"

namespace gpusetup {

/// Marks a folder of `site-packages` as gpusetup's, so that it is not taken for the user's files.
constexpr const char* own_folder_mark = ".gpusetup";

/// Whether the stack has a toolkit, and NVIDIA's `cuda-pathfinder`, through which CuPy and Numba
/// load CUDA. That takes the newest CUDA on the machine, whatever the stack's variables say.
[[nodiscard]] bool has_pathfinder(const Lock& lock);

/// Links the toolkit's libraries to where NVIDIA's wheels would have them, which `cuda-pathfinder`
/// searches first.
void show_toolkit_to_pathfinder(const Lock& lock, const std::filesystem::path& root,
                                const Catalog& catalog);

}  // namespace gpusetup
