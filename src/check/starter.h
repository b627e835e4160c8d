#pragma once

#include "check/query.h"
#include "machine/machine.h"
#include "recipe/recipe.h"
#include "resolve/resolver.h"

namespace gpusetup {

/// The recipe for `gpusetup init TOPIC`. If it cannot work as the machine is, it is tried with
/// another driver, and then on the CPU.
[[nodiscard]] Recipe choose_starter_recipe(const std::string& topic, const Query& query,
                                           const Catalog& catalog);

/// A commented recipe that names what `resolution` chose for `recipe` on `machine`.
[[nodiscard]] std::string write_starter_recipe(const Recipe& recipe, const Resolution& resolution,
                                               const Machine& machine);

}  // namespace gpusetup
