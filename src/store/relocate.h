// Moves files of a conda environment to another prefix, as conda itself does when it installs them.
// A package is built in a folder with a path of 255 bytes. In text that path is simply replaced; in
// a program each string that holds it is rewritten, and filled up to its old length with NULs.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace gpusetup {

/// What one reading of a file shows.
struct ScannedFile {
  std::string sha256;
  bool names_prefix = false;
  /// In a program or a library: where each string that names the prefix starts. Text has none.
  std::vector<std::uint64_t> strings;
};

/// Nothing if the file names `prefix` in a way that leaves no room for another.
[[nodiscard]] std::optional<ScannedFile> scan_for_prefix(const std::filesystem::path& file,
                                                         const std::filesystem::path& prefix);

/// Whether a prefix is short enough to be put into programs.
[[nodiscard]] bool fits_in_programs(const std::filesystem::path& prefix);

struct Relocation {
  std::filesystem::path old_prefix;
  std::filesystem::path new_prefix;

  [[nodiscard]] std::string of_text(const std::string& text) const;
  /// Writes a copy of `from` that names the new prefix. `strings` are those of its scan.
  void copy(const std::filesystem::path& from, const std::filesystem::path& to,
            const std::vector<std::uint64_t>& strings) const;
};

}  // namespace gpusetup
