#pragma once

#include <filesystem>

#include "archive/tree.h"
#include "base/artifact.h"
#include "base/progress.h"

namespace gpusetup {

/// Streams `file` into a new folder. A damaged or unsafe archive fails with exit code 4.
[[nodiscard]] Contents unpack(const std::filesystem::path& file, Layout layout,
                              const std::filesystem::path& folder, Progress& progress);

/// A file that is read while it is still being downloaded.
struct ArrivingFile {
  std::string name;
  std::optional<std::uint64_t> size;
  ByteSource bytes;
};
/// Unpacks a tar, conda, wheel or `.run` file during its download. Others throw BadArchive.
[[nodiscard]] Contents unpack(const ArrivingFile& file, Layout layout,
                              const std::filesystem::path& folder, Progress& progress);

}  // namespace gpusetup
