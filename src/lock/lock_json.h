#pragma once

#include "base/json.h"
#include "lock/lock.h"

namespace gpusetup {

/// 2 for a stack with several frameworks or with a library other than cuDNN, and otherwise 1.
[[nodiscard]] int lock_format(const Lock& lock);
[[nodiscard]] Json lock_json(const Lock& lock);
[[nodiscard]] Lock read_lock(const Json& json);

}  // namespace gpusetup
