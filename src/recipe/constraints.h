// Reads the versions that a recipe or a query names, and tells a typo from a new release.
#pragma once

#include "base/finding.h"
#include "recipe/recipe.h"

namespace gpusetup {

/// The keys whose value is a version.
[[nodiscard]] Strings versioned_keys(const Catalog& catalog);

[[nodiscard]] VersionConstraint read_constraint(const YamlNode& node);
/// Adds the constraint to the recipe. Only a framework may name a build, such as `+cu121`.
void add_constraint(const YamlNode& node, const VersionConstraint& constraint, Recipe& recipe);
/// Whether the constraint names a release in the catalog, or one that may have come out since.
[[nodiscard]] bool is_plausible(const std::string& component, const VersionConstraint& constraint,
                                const Catalog& catalog);
/// The error for a version that does not exist. It suggests the nearest version that does.
[[nodiscard]] Finding unknown_version(const std::string& component,
                                      const VersionConstraint& constraint, const Catalog& catalog);

}  // namespace gpusetup
