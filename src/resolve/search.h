#pragma once

#include "resolve/resolver.h"

namespace gpusetup {

/// `resolve` for a machine whose driver is taken as it is.
[[nodiscard]] Resolution search(const Recipe& recipe, const Machine& machine,
                                const Catalog& catalog, const Preferences& preferences);

/// Turns the errors that the user has allowed into warnings.
[[nodiscard]] Findings with_allowances(Findings findings, const Strings& allowed);

}  // namespace gpusetup
