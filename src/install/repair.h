// Restores a generation's damaged files in place. Each file is replaced by one rename and intact
// files are not touched, so running jobs go on and the user's own packages stay. An edited file is
// first saved in the home's `kept` folder.
#pragma once

#include "store/stacks.h"
#include "tools/toolbox.h"

namespace gpusetup {

/// `host` decides whether restored libraries may ask for an executable stack.
[[nodiscard]] Findings repair(const Generation& generation, const Lock& lock, const Machine& host,
                              Toolbox& tools);

/// Generations share their files with the store, so damage to a tree there affects them all. This
/// repairs every generation, other than `done`, that uses a tree which the store has replaced.
[[nodiscard]] Findings repair_sharing_generations(const Generation& done, const Machine& host,
                                                  Toolbox& tools);

/// Saves the edited files of the conda environments of a generation that is about to be replaced.
[[nodiscard]] Findings keep_conda_edits(const Generation& generation, const Home& home);

}  // namespace gpusetup
