// Frameworks and GPU packages that no line names, and that turn up in a solver's answer.
#pragma once

#include "base/artifact.h"
#include "machine/machine.h"
#include "recipe/recipe.h"

namespace gpusetup {

/// Adds a constraint for each framework and GPU package that has arrived through another package.
/// A solver takes the newest release that it may, so that one becomes the upper limit. Returns the
/// packages that it added a constraint for.
std::vector<Artifact> add_arrivals(const std::vector<Artifact>& packages, const Machine& machine,
                                   const Catalog& catalog, Recipe& recipe);

/// The key of the constraint that a package's name stands for, and whether that is in
/// `package_constraints`. The key is empty for an ordinary package.
[[nodiscard]] std::pair<std::string, bool> constraint_key(const std::string& name,
                                                          const Catalog& catalog);

/// On a machine with no GPU, a framework that nothing asks CUDA for is installed as pip would.
void prefer_cpu_build(const std::string& framework, const Machine& machine,
                      VersionConstraint& constraint);

}  // namespace gpusetup
