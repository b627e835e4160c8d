// Packages that pip builds in the stack: source archives, repositories and local folders.
#pragma once

#include "lock/lock.h"
#include "tools/toolbox.h"

namespace gpusetup {

/// Builds packages of the store for the Python of the generation at `root`, and installs them into
/// it or else under `prefix`. Fails with exit code 5.
void install_source_packages(const std::vector<Artifact>& packages,
                             const std::filesystem::path& root, const Variables& variables,
                             const Toolbox& tools, const std::filesystem::path& prefix);

/// Fails with exit code 5, or returns a warning if the folder is optional.
[[nodiscard]] Findings install_folders(const Lock& lock, const std::filesystem::path& root,
                                       const Variables& variables, const Toolbox& tools);

}  // namespace gpusetup
