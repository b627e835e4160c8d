#pragma once

#include <string>

#include "os.h"
#include "platform.h"

namespace gpusetup {

constexpr const char* channel_name = "conda-forge";

/// conda-forge, where the user's conda settings say it is.
struct CondaChannel {
  /// Its address, if the settings give one. Otherwise only micromamba knows it.
  std::string url;
  /// Whether micromamba must be given `url`. It applies aliases and mirrors to a bare name itself.
  bool is_listed_by_address = false;
};

[[nodiscard]] CondaChannel find_conda_channel(const Variables& environment);

/// conda's name for a platform, such as linux-64.
[[nodiscard]] std::string conda_subdir(Platform platform);

}  // namespace gpusetup
