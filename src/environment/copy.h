#pragma once

#include <string>

#include "base/scope.h"

namespace gpusetup {

constexpr const char* toolkit_folder = "cuda";
constexpr const char* msbuild_folder = "cuda/extras/visual_studio_integration/MSBuildExtensions";

/// A folder of a generation that is copied to a place outside the home.
struct Copy {
  std::string from;  ///< `toolkit_folder` or `msbuild_folder`.
  std::string to;
  Scope scope = Scope::user;

  [[nodiscard]] bool is_toolkit() const { return from == toolkit_folder; }
  friend bool operator==(const Copy&, const Copy&) = default;
};

}  // namespace gpusetup
