// Libraries that wheels expect the system to have, such as libGL for OpenCV.
#pragma once

#include "base/finding.h"
#include "lock/lock.h"
#include "machine/system_libraries.h"

namespace gpusetup {

/// Links the stack's copies of those that the system lacks into the `lib` of its Python, and
/// unlinks those that the system has by now. Only that Python searches there.
void supply_system_libraries(const Lock& lock, const std::filesystem::path& root,
                             SystemLibraries& system);

/// A warning for each package that cannot be imported for want of a library.
[[nodiscard]] Findings name_missing_libraries(const Lock& lock, const std::filesystem::path& root,
                                              SystemLibraries& system);

}  // namespace gpusetup
