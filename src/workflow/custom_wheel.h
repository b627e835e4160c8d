#pragma once

#include "base/finding.h"
#include "recipe/recipe.h"
#include "workflow/context.h"

namespace gpusetup {

enum class Network { no, yes };

/// Reads the recipe's wheel, fills in its digest, and adds it to `catalog` as a build. To use the
/// network, the caller must hold the home's lock.
[[nodiscard]] Findings adopt_custom_wheel(Context& context, Recipe& recipe, const Machine& machine,
                                          Network network, Catalog& catalog);

}  // namespace gpusetup
