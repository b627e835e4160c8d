#pragma once

#include <filesystem>
#include <string>

namespace gpusetup {

struct ShareableRecipe {
  std::string text;
  bool had_secrets = false;
};

/// The file's own bytes or, if they may hold a secret, the recipe written out again: with no
/// comments, no credentials in addresses and no secret variables.
[[nodiscard]] ShareableRecipe shareable_recipe(const std::filesystem::path& file);

}  // namespace gpusetup
