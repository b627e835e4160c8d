#pragma once

#include "cli/reply.h"
#include "draft/draft.h"
#include "environment/environment.h"
#include "plan/steps.h"

namespace gpusetup {

/// The lock's versions, and the driver if the stack uses one.
[[nodiscard]] Versions stack_versions(const Lock& lock, const std::optional<Version>& driver);

/// The versions and why each was chosen, the sizes and the licences.
[[nodiscard]] std::string describe_choices(const Order& order, const Proposal& proposal,
                                           const Situation& situation);

[[nodiscard]] Reply plan_reply(const Order& order, const Proposal& proposal,
                               const Situation& situation, const Environment& environment);

}  // namespace gpusetup
