// Steps that reach the whole machine are agreed to before anything changes.
#pragma once

#include "plan/steps.h"
#include "workflow/context.h"

namespace gpusetup {

/// Fails with exit code 8 unless the user consents to these steps and the rights can be had.
void require_consent(const Context& context, const Strings& steps);

/// Asks about the steps of scope `system`. If they are not agreed to, those that the stack can
/// do without are taken out, each with a warning, and any other fails with exit code 8.
[[nodiscard]] Findings ask_for_consent(const Context& context, const Lock& lock,
                                       InstallState& state);

}  // namespace gpusetup
