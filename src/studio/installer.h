#pragma once

#include "plan/visual_studio.h"

namespace gpusetup {

/// Runs Visual Studio's installer, elevated and unattended. A failure is only a warning, since only
/// the samples depend on the addition. If a reboot is needed, this fails with exit code 7.
[[nodiscard]] Findings add_to_studio(const StudioAddition& addition);

}  // namespace gpusetup
