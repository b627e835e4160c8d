// Which Visual Studio, compiler and SDK serve a stack, and what must be added for that. Pure.
#pragma once

#include <optional>

#include "base/finding.h"
#include "catalog/catalog.h"
#include "lock/lock.h"
#include "machine/machine.h"

namespace gpusetup {

/// All that MSBuild must be told.
struct Toolchain {
  std::string title;  ///< "Visual Studio 2017"
  std::string msbuild;
  std::string platform_toolset;  ///< "v141"
  Version toolset;               ///< 14.16.27023
  Version toolset_year;          ///< Which of a sample's projects was written for it.
  std::vector<Version> sdks;     ///< Usable Windows SDKs, best first; empty if not known.
};

/// What Visual Studio's installer is to add.
struct StudioAddition {
  std::string installer_folder;
  std::string studio_path;
  Strings components;
  std::string summary;
};

struct StudioPlan {
  /// The `BuildCustomizations` folders of every installation that the recipe selects.
  Strings customization_folders;
  std::optional<Toolchain> toolchain;  ///< What is usable before any addition.
  std::optional<StudioAddition> addition;
  Finding obstacle;  ///< Why there is no toolchain. Its code is empty if no cause is known.
};

/// Empty unless the stack has nvcc for Windows. `program_files_x86` may be a variable's name.
[[nodiscard]] StudioPlan plan_studio(const Lock& lock, const Machine& machine,
                                     const Catalog& catalog, const std::string& program_files_x86);

}  // namespace gpusetup
