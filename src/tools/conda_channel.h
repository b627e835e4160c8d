#pragma once

#include <string>

#include "platform.h"

namespace gpusetup {

/// conda-forge, where the user's conda settings say it is.
struct CondaChannel {
  /// For micromamba, which applies aliases and mirrors to a bare name itself.
  std::string argument = "conda-forge";
  /// Its address, if the settings give one. Otherwise only micromamba knows it.
  std::string url;
};

[[nodiscard]] CondaChannel find_conda_channel(const Variables& environment);

/// conda's name for a platform, such as linux-64.
[[nodiscard]] std::string conda_subdir(const std::string& os, const std::string& arch);

}  // namespace gpusetup
