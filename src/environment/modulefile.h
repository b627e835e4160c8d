#pragma once

#include "environment/environment.h"

namespace gpusetup {

/// The environment as a modulefile in Tcl, which both Lmod and Environment Modules read.
[[nodiscard]] std::string to_modulefile(const Environment& environment,
                                        const std::string& description);

}  // namespace gpusetup
