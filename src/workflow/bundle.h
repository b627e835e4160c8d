#pragma once

#include <cstdint>
#include <filesystem>
#include "workflow/context.h"

namespace gpusetup {

struct BundleResult {
  std::filesystem::path folder;
  std::filesystem::path recipe;  ///< The copy in the folder.
  std::size_t files = 0;
  std::uint64_t bytes = 0;
  std::size_t added_files = 0;
  std::uint64_t added_bytes = 0;
  bool changed = false;
  Strings prerequisites;  ///< What the machines need that no bundle can hold, in words.
  Findings findings;
};

/// Locks the recipe, and collects it in `folder` with every file that its machines need.
[[nodiscard]] BundleResult make_bundle(Context& context, const std::filesystem::path& folder);

}  // namespace gpusetup
