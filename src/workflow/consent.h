// Asks for consent to steps that affect the whole machine, before anything changes.
#pragma once

#include "plan/steps.h"
#include "workflow/context.h"

namespace gpusetup {

/// Fails with exit code 8 unless the user consents and an administrator's rights are available.
void require_consent(const Context& context, const Strings& steps);

/// Asks for consent to the steps of scope `system`. Without consent, optional steps are dropped
/// with a warning, and a required step fails with exit code 8.
[[nodiscard]] Findings ask_for_consent(const Context& context, const Lock& lock,
                                       InstallState& state);

}  // namespace gpusetup
