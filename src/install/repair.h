// Restores a generation's damaged files in place. Each comes back by one rename and no sound file
// is touched, so a job can run on, and what the user has installed stays. An edited file goes to
// the home's `kept` first.
#pragma once

#include "store/stacks.h"
#include "tools/toolbox.h"

namespace gpusetup {

/// `host` decides whether restored libraries may ask for an executable stack.
[[nodiscard]] Findings repair(const Generation& generation, const Lock& lock, const Machine& host,
                              Toolbox& tools);

/// Generations share their files with the store, so what damaged a tree there has damaged them
/// all. This repairs those, other than `done`, whose trees the store has had to replace.
[[nodiscard]] Findings repair_sharing_generations(const Generation& done, Toolbox& tools);

}  // namespace gpusetup
