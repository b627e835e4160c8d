#pragma once

#include <filesystem>
#include <string>

namespace gpusetup {

struct ShareableRecipe {
  std::string text;
  bool had_secrets = false;
};

/// The recipe's text, made safe to share. A file that may hold a secret is written out again
/// without comments, credentials in addresses or secret variables; any other file is unchanged.
[[nodiscard]] ShareableRecipe shareable_recipe(const std::filesystem::path& file);

}  // namespace gpusetup
