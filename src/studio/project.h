// Chooses, creates and edits MSBuild projects, as text.
#pragma once

#include <string>

#include "plan/visual_studio.h"

namespace gpusetup {

/// Picks among a sample's projects, such as `NAME_vs2017.vcxproj`: the newest that is no newer than
/// the toolset, or else the oldest. Empty if the sample has none, as from CUDA 12.8.
[[nodiscard]] std::string choose_project(const Strings& file_names, const Toolchain& toolchain);

/// A project of NVIDIA's form for these sources, with the toolkit's libraries that the sample's
/// CMakeLists.txt names.
[[nodiscard]] std::string new_project(const Strings& sources, const std::string& cmake_lists);

struct ProjectTarget {
  Version cuda;
  std::string common_was;  ///< The original relative path from the sample to its shared headers.
  Strings architectures;   ///< Such as "75"; empty to leave the choice to the toolkit.
};

/// The project, rewritten for this toolkit and these cards, with the shared headers in `../common`.
/// A sample names the CUDA version of its Git tag, and not every CUDA release has a tag.
[[nodiscard]] std::string retargeted(std::string project, const ProjectTarget& target);

/// The SDK that the project names if the toolchain has it, or else the toolchain's best.
[[nodiscard]] std::optional<Version> choose_sdk(const std::string& project,
                                                const Toolchain& toolchain);

}  // namespace gpusetup
