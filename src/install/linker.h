#pragma once

#include <filesystem>

#include "lock/lock.h"
#include "store/store.h"

namespace gpusetup {

/// Links the toolkit, the samples and the recipe's `files` from the store into a generation, over
/// whatever is in their place. Returns what it put there.
[[nodiscard]] Contents link_files(const Lock& lock, const Store& store,
                                  const std::filesystem::path& root);

}  // namespace gpusetup
