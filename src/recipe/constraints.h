// Reads the versions that a recipe or a query names, and tells a typo from a new release.
#pragma once

#include "base/finding.h"
#include "recipe/recipe.h"

namespace gpusetup {

/// The keys whose value is a version.
[[nodiscard]] Strings versioned_keys(const Catalog& catalog);

[[nodiscard]] VersionConstraint read_constraint(const YamlNode& node);
/// Refuses a build, such as `+cu121`, of anything but a framework.
void add_constraint(const YamlNode& node, const VersionConstraint& constraint, Recipe& recipe);
/// Whether the constraint names a release in the catalog, or one that may have come out since.
[[nodiscard]] bool is_plausible(const std::string& component, const VersionConstraint& constraint,
                                const Catalog& catalog);
/// Names the nearest version that exists.
[[nodiscard]] Finding unknown_version(const std::string& component,
                                      const VersionConstraint& constraint, const Catalog& catalog);

}  // namespace gpusetup
