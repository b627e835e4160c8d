#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/digest.h"

namespace gpusetup {

/// How a downloaded file is unpacked.
enum class Layout {
  none,       ///< It belongs to a Python or conda environment; see `unpacked_as`.
  plain,      ///< As it is, except that a conda package loses its `info/`.
  rooted,     ///< Without the one folder that holds everything, as NVIDIA's archives have.
  installer,  ///< A CUDA `.run`, `.exe` or `.dmg` file, as `toolkit/<package>/` and `samples/`.
  installer_with_profilers,  ///< And with nvvp and Nsight, which are gigabytes.
  wheel,  ///< As it is, with files that can be written. A lock says `none` for it.
};

[[nodiscard]] inline bool is_installer(Layout layout) {
  return layout == Layout::installer || layout == Layout::installer_with_profilers;
}

[[nodiscard]] inline bool is_conda_package(const std::string& file_name) {
  return file_name.ends_with(".conda") || file_name.ends_with(".tar.bz2");
}

/// One file that a stack is made from. In a plan that is not pinned yet, only the name may be
/// known.
struct Artifact {
  std::string name;  ///< The component or package.
  std::string version;
  std::string file_name;
  std::string url;
  Digest digest;
  std::optional<std::uint64_t> size;
  Layout layout = Layout::none;
  /// For a recipe's `files`, the folder of the stack. For a conda package, its channel if that is
  /// not conda-forge.
  std::string into;

  [[nodiscard]] bool is_known() const { return !digest.hex.empty(); }
};

[[nodiscard]] inline bool is_wheel(const Artifact& file) {
  return file.file_name.ends_with(".whl");
}

/// How the store unpacks the file; `none` if another program installs from the file itself.
[[nodiscard]] inline Layout unpacked_as(const Artifact& file) {
  return file.layout == Layout::none && is_wheel(file) ? Layout::wheel : file.layout;
}

}  // namespace gpusetup
