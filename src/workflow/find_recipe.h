#pragma once

#include <filesystem>
#include "workflow/context.h"

namespace gpusetup {

// From what the user typed, or left out, to a recipe or a stack.

/// Replaces a folder, the name of an installed stack or nothing in the settings' `recipe` by the
/// recipe that it stands for, and sets their `default_name`.
void find_recipe(Context& context);

/// The name of the installed stack of the current folder, or of the nearest one above it that has
/// a recipe. Fails with exit code 2 if there is none.
[[nodiscard]] std::string stack_of_current_folder(Context& context);

/// The recipe's absolute path, or the name of a built-in one, as a generation records it.
[[nodiscard]] std::string recipe_origin(const std::string& reference);

}  // namespace gpusetup
