#pragma once

#include "cli/reply.h"
#include "install/installer.h"

namespace gpusetup {

/// The reply of `apply` and of `verify`.
[[nodiscard]] Reply result_reply(const InstallResult& result, const Lock& lock,
                                 const Machine& machine, const std::optional<Version>& driver);
/// The reply of `verify` when no stack is named.
[[nodiscard]] Reply external_stack_reply(const InstallResult& result, const Versions& versions,
                                         const Machine& machine);

// A stack's lasting paths as JSON fields: null for one that it does not have.
[[nodiscard]] Json lasting_python(const Generation& generation);
[[nodiscard]] Json lasting_toolkit(const Generation& generation);

}  // namespace gpusetup
