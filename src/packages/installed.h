// The Python packages of a stack, as their own metadata describes them.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "lock/lock.h"

namespace gpusetup {

/// Empty if the stack has no Python.
[[nodiscard]] std::filesystem::path site_packages(const Lock& lock,
                                                  const std::filesystem::path& root);

/// The spelling by which Python's indexes compare names: "zope-interface" for "Zope.Interface".
[[nodiscard]] std::string normalized_name(std::string_view name);

/// A line of a package's RECORD.
struct RecordedFile {
  std::string path;  ///< Relative to `site-packages`.
  std::string hash;  ///< As "sha256=..."; may be empty.
  std::string size;
};

struct InstalledPackage {
  std::string name;
  std::string version;
  std::filesystem::path metadata;  ///< Its `.dist-info` or `.egg-info`.

  [[nodiscard]] std::filesystem::path record_file() const { return metadata / "RECORD"; }
  [[nodiscard]] std::filesystem::path place_of(const RecordedFile& file) const;
  /// Whether pip or uv installed it from a wheel, and so wrote a RECORD that can be relied on.
  [[nodiscard]] bool is_from_wheel() const;
  [[nodiscard]] std::vector<RecordedFile> files() const;
  void save_files(const std::vector<RecordedFile>& files) const;
};

[[nodiscard]] std::vector<InstalledPackage> list_packages(const std::filesystem::path& site);
[[nodiscard]] Versions installed_packages(const Lock& lock, const std::filesystem::path& root);

}  // namespace gpusetup
