#pragma once

#include "plan/visual_studio.h"

namespace gpusetup {

/// Runs Visual Studio's installer, elevated and unattended. If it fails that is a warning, since
/// only the samples depend on it. If it wants a reboot, this fails with exit code 7.
[[nodiscard]] Findings add_to_studio(const StudioAddition& addition);

}  // namespace gpusetup
