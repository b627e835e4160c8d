#pragma once

#include <filesystem>

#include "base/text.h"

namespace gpusetup {

/// What the makers of an unpacked wheel or source package recorded that it requires. Versions that
/// only earlier pips could read are corrected.
[[nodiscard]] Strings recorded_requirements(const std::filesystem::path& folder);

}  // namespace gpusetup
