#pragma once

#include "machine/machine.h"
#include "recipe/recipe.h"

namespace gpusetup {

/// Gives every spelling its one meaning. Requirements that name a framework, CUDA, Python or a GPU
/// package become the resolver's constraints, and the others become the recipe's `solver` input.
/// Lines that contradict each other become errors among its `declared.notes`.
[[nodiscard]] Recipe interpret(Recipe recipe, const Machine& machine, const Catalog& catalog);

}  // namespace gpusetup
