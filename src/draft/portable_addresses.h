// Each site has its own channel, index and catalog, so a lock file gives addresses as placeholders
// that work anywhere: "{conda-forge}/linux-64/FILE", "{cuda-archives}/PATH", "{index}", "{catalog}"
// or "{recipe}".
#pragma once

#include "draft/draft.h"

namespace gpusetup {

constexpr const char* in_channel = "{conda-forge}";
constexpr const char* in_index = "{index}";

[[nodiscard]] Lock strip_addresses(Lock lock, const Recipe& recipe, const Catalog& catalog);
/// Replaces the placeholders whose real addresses the recipe or the catalog gives.
[[nodiscard]] Lock restore_addresses(Lock lock, const Recipe& recipe, const Catalog& catalog);

}  // namespace gpusetup
