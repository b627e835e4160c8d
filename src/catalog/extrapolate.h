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

/// The release to judge an unknown version by: the newest of its minor line, of its major, or of
/// all. Nothing if the version is not past any of those, and so was never released.
[[nodiscard]] std::optional<Version> model_for(const Catalog& catalog, const std::string& component,
                                               const Version& version);

/// Adds the range's first version if the catalog has none in the range but has a model for it.
/// `build` is a framework build that the model may lack, such as cu135.
void extrapolate(Catalog& catalog, const std::string& component, const VersionRange& range,
                 const std::string& build);

}  // namespace gpusetup
