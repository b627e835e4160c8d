#pragma once

#include <filesystem>
#include "workflow/context.h"

namespace gpusetup {

// From what the user typed, or left out, to a recipe or a stack.

/// Replaces a folder, the name of an installed stack or nothing in the settings' `recipe` by the
/// recipe or the project that it stands for, and sets their `default_name`.
void find_recipe(Context& context);

/// The name of the installed stack of the current folder, or of the nearest one above it that has
/// one. Fails with exit code 2 if there is none.
[[nodiscard]] std::string stack_of_current_folder(Context& context);

/// What a new recipe in the current folder is to name as its `project`: the file that the folder's
/// stack was made from, or else the folder. Also sets the settings' `default_name`.
[[nodiscard]] std::string project_of_current_folder(Context& context);

/// The recipe's absolute path, or the name of a built-in one, as a generation records it.
[[nodiscard]] std::string recipe_origin(const std::string& reference);

}  // namespace gpusetup
