#pragma once

#include "base/json.h"
#include "lock/lock.h"

namespace gpusetup {

/// The format number to write: 2 for several frameworks or a library other than cuDNN, else 1.
[[nodiscard]] int lock_format(const Lock& lock);
[[nodiscard]] Json lock_json(const Lock& lock);
[[nodiscard]] Lock read_lock(const Json& json);

void to_json(Json& json, const BuiltWheel& wheel);
void from_json(const Json& json, BuiltWheel& wheel);

}  // namespace gpusetup
