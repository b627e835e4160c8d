#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gpusetup {

struct PackedFile {
  std::string path;
  bool is_executable = false;
  bool is_link = false;  ///< The file holds the link's target, as git writes it without links.
};

/// Writes a tar file of these files of `folder`, all inside one folder. It has no dates or owners,
/// so that the same files always give the same hash.
void pack(const std::filesystem::path& folder, const std::vector<PackedFile>& files,
          const std::filesystem::path& archive);

}  // namespace gpusetup
