#pragma once

#include "base/json.h"
#include "lock/lock.h"

namespace gpusetup {

[[nodiscard]] Json lock_json(const Lock& lock);
[[nodiscard]] Lock read_lock(const Json& json);

}  // namespace gpusetup
