#pragma once

#include "draft/draft.h"
#include "plan/steps.h"
#include "workflow/context.h"

namespace gpusetup {

/// Whether the stack is meant for every user of the machine.
[[nodiscard]] bool is_for_all_users(const Settings& settings, const Recipe& recipe);

/// All the warnings that are known before the first step runs.
[[nodiscard]] Findings collect_warnings(const Context& context, const Recipe& recipe,
                                        const Proposal& proposal, const InstallState& state);

}  // namespace gpusetup
