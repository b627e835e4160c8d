#pragma once

#include <filesystem>

#include "lock/lock.h"
#include "store/generation.h"
#include "store/store.h"

namespace gpusetup {

/// Links the toolkit, the samples and the recipe's `files` from the store into a generation's
/// folder. Returns what it put there.
[[nodiscard]] Contents link_files(const Lock& lock, const Store& store,
                                  const std::filesystem::path& root);

/// Writes the lists that the generation is checked against.
void save_contents(const Generation& generation, const Contents& contents);

}  // namespace gpusetup
