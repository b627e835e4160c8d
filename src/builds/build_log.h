// What the output of a package's build says: how far it is, and why it failed.
#pragma once

#include "catalog/catalog.h"

namespace gpusetup {

/// "[3/12] scatter.cu", from the last lines that say so; empty if none does.
[[nodiscard]] std::string last_build_step(const std::string& output);

/// The compiler's first errors, or else Python's last exception, or else the last lines.
[[nodiscard]] Strings find_build_errors(const std::string& output);

/// Empty if none is known.
[[nodiscard]] std::string cure_for(const Strings& errors, const Catalog& catalog);

}  // namespace gpusetup
