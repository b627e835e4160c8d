#pragma once

#include "base/finding.h"
#include "recipe/recipe.h"
#include "workflow/context.h"

namespace gpusetup {

enum class Network { no, yes };

/// Gets at the recipe's wheel, fills in its digest, and adds it to the catalog as a build. With the
/// network, the caller holds the home's lock.
[[nodiscard]] Findings adopt_custom_wheel(Context& context, Recipe& recipe, const Machine& machine,
                                          Network network);

}  // namespace gpusetup
