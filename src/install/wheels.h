#pragma once

#include <filesystem>
#include <vector>

#include "lock/lock.h"
#include "tools/toolbox.h"

namespace gpusetup {

/// Installs packages of the store for the Python of the generation at `root`: wheels by hard links,
/// and source packages with pip, which gets `variables`. With a `draft` the files go there in place
/// of `root`, and still name the generation's own Python. Where wheels hold the same path the later
/// one wins. Fails with exit code 5.
void install_packages(const Lock& lock, const std::filesystem::path& root,
                      const std::vector<Artifact>& packages,
                      const std::function<Variables()>& variables, const Toolbox& tools,
                      const std::filesystem::path& draft = {});

/// Deletes the Python packages of these names, whoever installed them.
void uninstall_packages(const Lock& lock, const std::filesystem::path& root, const Strings& names);

}  // namespace gpusetup
