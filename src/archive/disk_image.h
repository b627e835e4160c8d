// macOS's .dmg files, which only its own hdiutil can open.
#pragma once

#include "base/files.h"
#include "machine/computer.h"

namespace gpusetup {

[[nodiscard]] bool is_disk_image(const fs::path& file);

/// A disk image, mounted read-only and hidden from the Finder until destroyed. Throws BadArchive.
class MountedImage {
 public:
  MountedImage(const fs::path& file, const fs::path& scratch, Computer computer);
  MountedImage(const MountedImage&) = delete;
  MountedImage& operator=(const MountedImage&) = delete;
  ~MountedImage();

  [[nodiscard]] const fs::path& path() const { return folder_.path(); }

 private:
  Computer computer_;
  ScratchFolder folder_;
};

}  // namespace gpusetup
