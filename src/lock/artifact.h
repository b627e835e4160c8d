#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "archive/unpack.h"
#include "base/digest.h"

namespace gpusetup {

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
  std::string into;  ///< For a recipe's `files`: the folder of the stack.

  [[nodiscard]] bool is_known() const { return !digest.hex.empty(); }
};

[[nodiscard]] inline bool is_wheel(const Artifact& file) {
  return file.file_name.ends_with(".whl");
}

}  // namespace gpusetup
