// MSBuild projects, as text.
#pragma once

#include <string>

#include "plan/visual_studio.h"

namespace gpusetup {

/// Of a sample's `NAME_vs2017.vcxproj` and the like, the newest that is no newer than the toolset,
/// or else the oldest. Empty if it has none, as from CUDA 12.8.
[[nodiscard]] std::string choose_project(const Strings& file_names, const Toolchain& toolchain);

/// A project of NVIDIA's form for these sources, with the toolkit's libraries that the sample's
/// CMakeLists.txt names.
[[nodiscard]] std::string new_project(const Strings& sources, const std::string& cmake_lists);

struct ProjectTarget {
  Version cuda;
  std::string common_was;  ///< The way from the sample's folder to its shared headers.
  Strings architectures;   ///< As "75"; none to leave the choice to the toolkit.
};

/// The project, for this toolkit and these cards, with the shared headers in `../common`. Samples
/// name the CUDA of their own tag, and not every CUDA has a tag.
[[nodiscard]] std::string retargeted(std::string project, const ProjectTarget& target);

/// The SDK that the project names if that will do, or else the toolchain's best.
[[nodiscard]] std::optional<Version> choose_sdk(const std::string& project,
                                                const Toolchain& toolchain);

}  // namespace gpusetup
