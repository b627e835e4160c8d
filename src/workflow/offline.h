// What a machine with no network needs, besides gpusetup.
#pragma once

#include "plan/steps.h"
#include "workflow/context.h"

namespace gpusetup {

[[nodiscard]] bool needs_micromamba(const Lock& lock);

/// What no bundle holds, in words.
[[nodiscard]] Strings prerequisites(const Lock& lock, const std::vector<DriverStep>& driver,
                                    const StudioPlan& studio);

/// Fails with exit code 4 before anything has changed, naming all that is out of reach.
void check_offline(Context& context, const Lock& lock, InstallState& state);

}  // namespace gpusetup
