#pragma once

#include "platform.h"

namespace gpusetup {

/// The variables as they would be with no stack entered or activated, so that one stack's settings
/// cannot leak into another. A variable that a stack had overwritten is left unset.
[[nodiscard]] Variables outside_stacks(Variables variables);

}  // namespace gpusetup
