#pragma once

#include "draft/draft.h"
#include "tools/sources.h"

namespace gpusetup {

/// Turns a proposal's open parts into exact files. This is the only stage that asks indexes and
/// solvers, and it asks nothing if the installed stack still suits.
/// What it finds out about the packages is added to the request's recipe.
[[nodiscard]] Proposal pin(StackRequest& request, Proposal proposal, Sources& sources,
                           Progress& progress);

}  // namespace gpusetup
