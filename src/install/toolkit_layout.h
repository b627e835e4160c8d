// Every source lays the toolkit out its own way. A stack always has the layout of NVIDIA's own
// installer. On Linux that is headers and libraries under `targets/<target>/`, with links to them
// at the top; on Windows, DLLs in `bin` and import libraries in `lib/x64`.
#pragma once

#include <optional>
#include <string>

#include "archive/tree.h"
#include "os.h"

namespace gpusetup {

class ToolkitLayout {
 public:
  explicit ToolkitLayout(Platform platform)
      : os_(platform.os),
        target_(platform.arch == Arch::aarch64 ? "targets/sbsa-linux" : "targets/x86_64-linux") {}

  /// The path where a package's entry belongs, and the entry with any link target adjusted. Nothing
  /// for a link that would then point to itself.
  [[nodiscard]] std::optional<std::pair<std::string, TreeEntry>> place(const std::string& path,
                                                                       TreeEntry entry) const;
  /// The folders and links that every toolkit has.
  [[nodiscard]] Contents frame() const;

 private:
  [[nodiscard]] std::string moved(const std::string& path) const;

  Os os_;
  std::string target_;
};

}  // namespace gpusetup
