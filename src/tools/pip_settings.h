#pragma once

#include <string>

#include "base/text.h"

namespace gpusetup {

/// Where the user's pip looks for packages.
struct PipSettings {
  std::string index;
  Strings extra_indexes;
  Strings find_links;
  bool no_index = false;
  std::string certificate;
};

/// Reads what `pip config list` prints, which covers pip's files and its variables.
[[nodiscard]] PipSettings read_pip_settings(const std::string& listing);

}  // namespace gpusetup
