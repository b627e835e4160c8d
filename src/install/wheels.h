#pragma once

#include <filesystem>
#include <vector>

#include "lock/lock.h"
#include "store/store.h"

namespace gpusetup {

/// Installs those of the packages that are wheels, by hard links into the store, for the Python of
/// the generation at `root`. With a `draft` the files go there in place of `root`, and still name
/// the generation's own Python. Where wheels hold the same path the later one wins. Fails with exit
/// code 5.
void link_wheels(const Lock& lock, const std::filesystem::path& root, std::vector<Artifact> wheels,
                 const Store& store, const std::filesystem::path& draft = {});

/// Deletes the Python packages of these names, whoever installed them.
void uninstall_packages(const Lock& lock, const std::filesystem::path& root, const Strings& names);

}  // namespace gpusetup
