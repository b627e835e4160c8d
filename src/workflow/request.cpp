#include "workflow/request.h"

#include <fmt/core.h>

#include "base/url.h"
#include "catalog/extrapolate.h"
#include "environment/shell.h"

namespace gpusetup {
namespace {

void take_wheels_hash(const LockFile& locked, SuppliedFile& wheel) {
  if (!wheel.digest.hex.empty() || local_path(wheel.url)) return;
  for (const LockedStack& stack : locked) {
    for (const Artifact& file : stack.lock.wheels.artifacts) {
      if (file.file_name == url_file_name(wheel.url)) wheel.digest = file.digest;
    }
  }
}

}  // namespace

std::optional<LockFile> lock_of_recipe(Context& context) {
  const std::string& recipe = context.settings.recipe;
  return is_recipe_file(recipe) ? load_lock_file(lock_beside(recipe), context.catalog())
                                : std::nullopt;
}

Finding stale_lock(const Context& context, const std::string& cause) {
  const std::string& recipe = context.settings.recipe;
  return {
      .code = "stale-lock",
      .summary =
          fmt::format("the lock `{}` is missing or out of date", lock_beside(recipe).string()),
      .cause = cause,
      .remedy = fmt::format("run `gpusetup lock {}`, with a `--machine` for each kind of machine",
                            as_typed(recipe))};
}

StackRequest make_request(Context& context, Recipe& recipe, const Machine& machine,
                          const std::optional<LockFile>& locked, Network network) {
  for (const auto& [component, constraint] : recipe.constraints) {
    if (constraint.build != custom_build)
      extrapolate(context.catalog(), component, constraint.range, constraint.build);
  }
  if (locked && recipe.wheel && !context.settings.upgrade) take_wheels_hash(*locked, *recipe.wheel);
  const auto current = Stacks(context.home_on(machine.package_os())).current(recipe.name);
  return {.recipe = recipe,
          .machine = machine,
          .catalog = context.catalog(),
          .source = context.settings.source,
          .allowed = context.settings.allowed,
          .installed =
              current && !context.settings.upgrade ? load_lock(current->lock_file()) : std::nullopt,
          .notes = adopt_custom_wheel(context, recipe, machine, network),
          .retries_samples = network == Network::yes && !context.settings.offline &&
                             context.settings.source != conda_source};
}

}  // namespace gpusetup
