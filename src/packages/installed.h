// The Python packages of a stack, as their own metadata describes them.
#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <vector>

#include "base/package_name.h"
#include "lock/lock.h"

namespace gpusetup {

/// Empty if the stack has no Python.
[[nodiscard]] std::filesystem::path site_packages(const Lock& lock,
                                                  const std::filesystem::path& root);

/// The INSTALLER of a package whose files are links into the store.
constexpr const char* own_installer = "gpusetup";
/// In the metadata of such a package: the files that can be run, which RECORD does not say.
constexpr const char* programs_file = "gpusetup-programs";
/// And a line for each file that has a CRC in the store: that CRC, a space, and its line of RECORD.
/// RECORD has the wheel's own hash of such a file, and some wheels' hashes are wrong.
constexpr const char* checksums_file = "gpusetup-checksums";

/// A line of a package's RECORD.
struct RecordedFile {
  std::string path;  ///< Relative to `site-packages`.
  std::string hash;  ///< As "sha256=..."; may be empty.
  std::string size;

  /// As RECORD spells it, with its line break.
  [[nodiscard]] std::string line() const;
};

struct InstalledPackage {
  std::string name;
  std::string version;
  std::filesystem::path metadata;  ///< Its `.dist-info` or `.egg-info`.

  [[nodiscard]] std::filesystem::path record_file() const { return metadata / "RECORD"; }
  [[nodiscard]] std::filesystem::path place_of(const RecordedFile& file) const;
  /// The program that installed it, such as "pip"; empty if it left no name.
  [[nodiscard]] std::string installer() const;
  /// Whether it was installed from a wheel, and so has a RECORD that can be relied on.
  [[nodiscard]] bool is_from_wheel() const;
  /// Some of conda's packages name no installer, and its own list must stay true of their files.
  [[nodiscard]] bool is_surely_from_wheel() const {
    return is_from_wheel() && !installer().empty();
  }
  /// From its RECORD or, for an `.egg-info`, from the list that older pips wrote.
  [[nodiscard]] std::vector<RecordedFile> files() const;
  /// The first part of each of its paths: the modules and folders that it has in `site-packages`.
  [[nodiscard]] std::set<std::string> top_level_names() const;
  /// The values of a header, such as "Requires-Python", in a file of its metadata.
  [[nodiscard]] Strings header(const std::string& file, const std::string& key) const;
  /// The normalized names of all that it may require, with any extra and on any system.
  [[nodiscard]] Strings requirements() const;
  void save_files(const std::vector<RecordedFile>& files) const;
};

/// "cublas" for nvidia-cublas-cu12, and "nvrtc" for nvidia-cuda-nvrtc. Empty for others' packages.
[[nodiscard]] std::string nvidia_library_of(const std::string& package);

[[nodiscard]] std::vector<InstalledPackage> list_packages(const std::filesystem::path& site);
[[nodiscard]] Versions installed_packages(const Lock& lock, const std::filesystem::path& root);

}  // namespace gpusetup
