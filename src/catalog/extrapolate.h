// A release that is newer than the catalog is judged as the newest known release of its line would
// be. That release's lower limits still hold; its upper limits may have moved, so they only warn.
#pragma once

#include "catalog/catalog.h"

namespace gpusetup {

/// The catalog's releases of a component, newest first; a framework's once for each build.
[[nodiscard]] std::vector<Version> known_versions(const Catalog& catalog,
                                                  const std::string& component);
[[nodiscard]] bool knows(const Catalog& catalog, const std::string& component,
                         const VersionRange& range);

/// The known release whose rules apply to an unknown version: the newest of the same minor line,
/// else of the same major, else of all. Nothing if the version is too old to be a new release.
[[nodiscard]] std::optional<Version> model_for(const Catalog& catalog, const std::string& component,
                                               const Version& version);

/// If the catalog has no release in `range`, adds the range's first version as a copy of the
/// release from `model_for`. `build` names a framework build, such as cu135, that the copy needs.
void extrapolate(Catalog& catalog, const std::string& component, const VersionRange& range,
                 const std::string& build);

}  // namespace gpusetup
