#pragma once

#include "cli/reply.h"
#include "workflow/apply.h"

namespace gpusetup {

/// The lock's versions, and the driver if the stack uses one.
[[nodiscard]] Versions stack_versions(const Lock& lock, const std::optional<Version>& driver);

/// The versions and why each was chosen, the sizes and the licences.
[[nodiscard]] std::string describe_choices(const Plan& plan);

[[nodiscard]] Reply plan_reply(const Plan& plan);

/// `as_of` and `moved`, for the JSON of `plan` and `apply`.
[[nodiscard]] Json decisions_fields(const Decisions& decided);

}  // namespace gpusetup
