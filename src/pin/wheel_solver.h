#pragma once

#include "draft/draft.h"
#include "tools/sources.h"

namespace gpusetup {

/// Has uv solve the query, with the recipe's folders and repositories and with what their builds
/// need. Where the date hides all that would do of a package, that package gets a later one.
/// `pytorch` is the stack's, if it has one.
[[nodiscard]] Solution solve_with_sources(WheelQuery query, const Release* pytorch,
                                          const StackRequest& request, Sources& sources);

}  // namespace gpusetup
