#pragma once

#include "cli/reply.h"
#include "install/installer.h"

namespace gpusetup {

/// The reply of `apply` and of `verify`.
[[nodiscard]] Reply result_reply(const Applied& applied, const Lock& lock, const Machine& machine,
                                 const std::optional<Version>& driver);
/// That of `verify` with no name.
[[nodiscard]] Reply surroundings_reply(const Applied& applied, const Versions& versions,
                                       const Machine& machine);

}  // namespace gpusetup
