#pragma once

#include "cli/reply.h"
#include "draft/draft.h"
#include "environment/environment.h"
#include "plan/steps.h"

namespace gpusetup {

/// The lock's versions, and the driver if the stack uses one.
[[nodiscard]] Versions stack_versions(const Lock& lock, const std::optional<Version>& driver);

/// The versions and why each was chosen, the sizes and the licences.
[[nodiscard]] std::string describe_choices(const StackRequest& request, const Proposal& proposal,
                                           const InstallState& state);

[[nodiscard]] Reply plan_reply(const StackRequest& request, const Proposal& proposal,
                               const InstallState& state, const Environment& environment);

}  // namespace gpusetup
