// A shared lock says where a file comes from only in terms that hold anywhere, since each site has
// its own channel, index and catalog: "{conda-forge}/linux-64/FILE", "{cuda-archives}/PATH",
// "{index}", "{catalog}" or "{recipe}".
#pragma once

#include "draft/draft.h"

namespace gpusetup {

constexpr const char* in_channel = "{conda-forge}";
constexpr const char* in_index = "{index}";

[[nodiscard]] Lock strip_addresses(Lock lock, const Recipe& recipe, const Catalog& catalog);
/// With the addresses that the recipe and the catalog give.
[[nodiscard]] Lock restore_addresses(Lock lock, const Recipe& recipe, const Catalog& catalog);

}  // namespace gpusetup
