#pragma once

#include <filesystem>

#include "archive/tree.h"
#include "base/progress.h"

namespace gpusetup {

enum class Layout {
  none,       ///< Not unpacked: another tool installs the file.
  plain,      ///< As it is, except that a conda package loses its `info/`.
  rooted,     ///< Without the one folder that holds everything, as NVIDIA's archives have.
  installer,  ///< A CUDA `.run`, `.exe` or `.dmg` file, as `toolkit/<package>/` and `samples/`.
  installer_with_profilers,  ///< And with nvvp and Nsight, which are gigabytes.
};

[[nodiscard]] inline bool is_installer(Layout layout) {
  return layout == Layout::installer || layout == Layout::installer_with_profilers;
}

[[nodiscard]] bool is_conda_package(const std::string& file_name);

/// Streams `file` into a new folder. A damaged or unsafe archive fails with exit code 4.
[[nodiscard]] Contents unpack(const std::filesystem::path& file, Layout layout,
                              const std::filesystem::path& folder, Progress& progress);

/// A file that is read as it comes.
struct ArrivingFile {
  std::string name;
  std::optional<std::uint64_t> size;
  ByteSource bytes;
};
/// The same for tar archives, conda packages and `.run` files. Others are thrown as BadArchive.
[[nodiscard]] Contents unpack(const ArrivingFile& file, Layout layout,
                              const std::filesystem::path& folder, Progress& progress);

}  // namespace gpusetup
