// A shared lock says where a file comes from only in terms that hold anywhere, since each site has
// its own channel, index and catalog: "{conda-forge}/linux-64/FILE", "{cuda-archives}/PATH",
// "{index}", "{catalog}" or "{recipe}".
#pragma once

#include "pin/draft.h"
#include "tools/toolbox.h"

namespace gpusetup {

[[nodiscard]] Lock made_portable(Lock lock, const Recipe& recipe, const Catalog& catalog);
/// With the addresses that the recipe and the catalog give.
[[nodiscard]] Lock made_local(Lock lock, const Recipe& recipe, const Catalog& catalog);

/// Gives the rest theirs, by asking micromamba and the Python index; but asks nothing for files
/// that `is_at_hand`.
void find_addresses(const Recipe& recipe, const Machine& machine, Proposal& proposal,
                    Toolbox& tools, const std::function<bool(const Artifact&)>& is_at_hand);

}  // namespace gpusetup
