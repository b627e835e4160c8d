#pragma once

#include "machine/machine.h"
#include "recipe/recipe.h"
#include "resolve/resolver.h"

namespace gpusetup {

/// A commented recipe that pins what `resolution` chose for `recipe` on `machine`.
[[nodiscard]] std::string write_starter_recipe(const Recipe& recipe, const Resolution& resolution,
                                               const Machine& machine);

}  // namespace gpusetup
