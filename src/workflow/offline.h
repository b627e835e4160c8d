// What a machine with no network needs, besides gpusetup.
#pragma once

#include "plan/steps.h"
#include "workflow/context.h"

namespace gpusetup {

[[nodiscard]] bool needs_micromamba(const Lock& lock);

/// What the machine needs that a bundle cannot hold, such as Visual Studio, in words.
[[nodiscard]] Strings prerequisites(const Lock& lock, const std::vector<DriverStep>& driver,
                                    const StudioPlan& studio);

/// Fails with exit code 4, before anything has changed, if something is not available offline.
void check_offline(Context& context, const Lock& lock, InstallState& state);

}  // namespace gpusetup
