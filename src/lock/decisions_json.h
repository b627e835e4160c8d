#pragma once

#include "base/json.h"
#include "lock/lock.h"

namespace gpusetup {

[[nodiscard]] Json decisions_json(const KeptDecisions& kept);
[[nodiscard]] KeptDecisions read_decisions(const Json& json);

}  // namespace gpusetup
