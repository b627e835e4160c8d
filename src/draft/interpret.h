#pragma once

#include "base/artifact.h"
#include "machine/machine.h"
#include "recipe/recipe.h"

namespace gpusetup {

/// Gives every spelling its one meaning. Requirements that name a framework, CUDA, Python or a GPU
/// package become the resolver's constraints, and the others become the recipe's `solver` input.
/// Lines that contradict each other become errors among its `declared.notes`.
[[nodiscard]] Recipe interpret(Recipe recipe, const Machine& machine, const Catalog& catalog);

/// Adds a constraint for each framework and GPU package that has arrived through another package.
/// A solver takes the newest release that it may, so that one becomes the upper limit. Returns the
/// packages that it added a constraint for.
std::vector<Artifact> add_arrivals(const std::vector<Artifact>& packages, const Machine& machine,
                                   const Catalog& catalog, Recipe& recipe);

/// The key of the constraint that a package's name stands for, and whether that is in
/// `package_constraints`. The key is empty for an ordinary package.
[[nodiscard]] std::pair<std::string, bool> constraint_key(const std::string& name,
                                                          const Catalog& catalog);

}  // namespace gpusetup
