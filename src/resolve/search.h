#pragma once

#include "resolve/resolver.h"

namespace gpusetup {

/// Like `resolve`, but never considers changing the machine's driver.
[[nodiscard]] Resolution search(const Recipe& recipe, const Machine& machine,
                                const Catalog& catalog, const Preferences& preferences);

/// Turns the errors that the user has allowed into warnings.
[[nodiscard]] Findings with_allowances(Findings findings, const Strings& allowed);

}  // namespace gpusetup
