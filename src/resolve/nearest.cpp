#include "resolve/nearest.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/collections.h"

namespace gpusetup {
namespace {

/// What can give way, in order of how readily: of equally many changes, earlier ones are chosen.
Strings changeable_parts(const Recipe& recipe) {
  Strings parts;
  for (const std::string& part : Strings{"cudnn", "python", "cuda", recipe.framework}) {
    if (recipe.pins.contains(part)) parts.push_back(part);
  }
  parts.emplace_back("driver");
  return parts;
}

std::optional<Nearest> try_changing(const Strings& parts, Recipe recipe, Machine machine,
                                    const Catalog& catalog, const Strings& allowed) {
  Preferences preferences{.allowed = allowed};
  for (const std::string& part : parts) {
    if (part == "driver") {
      recipe.driver.reset();
      machine.lacks_driver = false;
      machine.driver.reset();
      machine.driver_cuda.reset();
      continue;
    }
    const VersionRange& range = recipe.pins.at(part).range;
    if (const auto& bound = range.from() ? range.from() : range.below()) {
      preferences.near[part] = *bound;
    }
    recipe.pins[part] = Pin();
  }
  const Resolution closest = resolve(recipe, machine, catalog, preferences);
  if (!closest.works()) return std::nullopt;

  Nearest nearest;
  const Versions found = versions_of(closest.stack, recipe);
  for (auto part = parts.rbegin(); part != parts.rend(); ++part) {
    auto version = Version::parse(value_of(found, *part));
    if (!version) continue;
    if (*part == "cuda") version = version->line();
    recipe.pins[*part].range = VersionRange(*version);
    nearest.changed_lines.push_back(*part + ": " + version->text());
  }
  // The stack to report is the one that those lines give once they are pasted.
  const Resolution resolution = resolve(recipe, machine, catalog, {.allowed = allowed});
  nearest.stack = versions_of(resolution.stack, recipe);
  if (contains(parts, "driver")) {
    nearest.driver = lowest_driver(resolution.stack, machine.driver_os());
    if (nearest.driver) nearest.stack["driver"] = nearest.driver->text();
  }
  return nearest;
}

std::optional<Nearest> search(const Recipe& recipe, const Machine& machine, const Catalog& catalog,
                              const Strings& allowed) {
  const Strings parts = changeable_parts(recipe);
  std::vector<unsigned> subsets(std::size_t{1} << parts.size());
  std::iota(subsets.begin(), subsets.end(), 0U);
  std::ranges::stable_sort(subsets, {}, [](unsigned subset) { return std::popcount(subset); });
  for (const unsigned subset : subsets) {
    Strings changed;
    for (std::size_t index = 0; index < parts.size(); ++index) {
      if ((subset >> index & 1U) != 0) changed.push_back(parts[index]);
    }
    if (auto nearest = try_changing(changed, recipe, machine, catalog, allowed)) return nearest;
  }
  return std::nullopt;
}

}  // namespace

Finding Nearest::advice() const {
  Strings parts;
  for (const auto& [component, version] : stack) {
    parts.push_back(display_name(component) + " " + version);
  }
  Strings actions;
  if (driver) actions.push_back(fmt::format("install driver {} or newer", driver->text()));
  if (!changed_lines.empty()) actions.push_back("put in the recipe:\n" + join(changed_lines, "\n"));
  return {.code = "nearest-stack",
          .severity = Severity::note,
          .summary = "the nearest stack that works is " + join(parts),
          .remedy = join(actions, ", and ")};
}

std::optional<Nearest> find_nearest(const Recipe& recipe, const Machine& machine,
                                    const Catalog& catalog, const Strings& allowed) {
  if (auto nearest = search(recipe, machine, catalog, allowed)) return nearest;
  if (!recipe.uses_gpu || recipe.framework.empty()) return std::nullopt;
  // Giving up the GPU is the last resort, whatever else it would save.
  Recipe on_cpu = recipe;
  on_cpu.uses_gpu = false;
  auto nearest = search(on_cpu, machine, catalog, allowed);
  if (nearest) nearest->changed_lines.emplace_back("device: cpu");
  return nearest;
}

}  // namespace gpusetup
