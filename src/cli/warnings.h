#pragma once

#include "cli/context.h"
#include "draft/draft.h"
#include "plan/steps.h"

namespace gpusetup {

/// The recipe's absolute path, or the name of a built-in one.
[[nodiscard]] std::string recipe_origin(const Options& options);
/// Whether the stack is meant for every user of the machine.
[[nodiscard]] bool is_for_all_users(const Options& options, const Recipe& recipe);

/// All that is known before the first step.
[[nodiscard]] Findings collect_warnings(const Context& context, const Recipe& recipe,
                                        const Proposal& proposal, const InstallState& state);

}  // namespace gpusetup
