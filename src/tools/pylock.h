// pylock.toml, the standard lock file of Python packages (PEP 751).
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tools/solution.h"

namespace gpusetup {

/// One file for each package: its best wheel, or else its source archive. The document must have
/// been made for one platform; its relative paths start at `folder`.
/// A file that has one of its package's `hashes` comes before any other.
[[nodiscard]] Solution read_pylock(const std::string& document, const std::filesystem::path& folder,
                                   const std::map<std::string, Strings>& hashes = {});

/// A pylock.toml of only these names and versions, which a resolver reads as preferred versions.
[[nodiscard]] std::string pylock_of_versions(const std::vector<Artifact>& packages);

}  // namespace gpusetup
