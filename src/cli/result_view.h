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

}  // namespace gpusetup
