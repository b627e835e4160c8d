#pragma once

#include "platform.h"

namespace gpusetup {

/// The variables as they would be with no stack entered or activated, so that nothing of one stack
/// reaches into another. A variable that such a stack replaced is left unset.
[[nodiscard]] Variables outside_stacks(Variables variables);

}  // namespace gpusetup
