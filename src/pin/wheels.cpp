#include <fmt/core.h>

#include "base/collections.h"
#include "base/package_name.h"
#include "base/url.h"
#include "draft/arrivals.h"
#include "pin/parts.h"
#include "pin/stack_requirements.h"
#include "pin/wheel_query.h"
#include "pin/wheel_solver.h"
#include "recipe/requirement.h"

namespace gpusetup {
namespace {

void note_what_wheels_bring(const Solution& solution, const StackRequest& request,
                            const Stack& stack, Part& wheels) {
  const auto note = [&](const std::string& component, const std::string& wheel) {
    for (const std::string& name : spellings(wheel, *stack.cuda)) {
      const Artifact* package = solution.find(name);
      if (package == nullptr) continue;
      wheels.provides.push_back(component);
      if (request.catalog.library(component) != nullptr) {
        wheels.versions[component] = package->version;
      }
      if (const auto version = Version::leading(package->version);
          version && component == "cudart") {
        wheels.versions["cuda"] = version->line().text();
      }
    }
  };
  for (const ToolkitComponent& component : request.catalog.components) {
    note(component.name, component.wheel);
  }
  for (const Library& library : request.catalog.libraries) {
    if (library.for_frameworks || stack.find(library.name) != nullptr) {
      note(library.name, library.wheel);
    }
  }
}

/// Fails if the solved wheels lack a library version that the recipe names and they should bring.
void require_named_libraries(const StackRequest& request, const Stack& stack, const Part& wheels) {
  for (const Release* library : stack.libraries) {
    const std::string& name = library->component;
    if (request.catalog.library(name)->for_frameworks || !stack.bundled(name)) continue;
    const bool is_brought = contains(wheels.provides, name);
    const std::string& version = wheels.versions.at(name);
    const VersionRange asked = request.recipe.range(name);
    if (is_brought && asked.admits(Version::leading(version).value_or(Version()))) continue;
    fail(Exit::no_stack, {.code = name + "-framework",
                          .summary = fmt::format("cannot install {} {} with {}", display_name(name),
                                                 asked.text(), title(stack.frameworks)),
                          .cause = is_brought ? "the wheels on your index bring version " + version
                                              : "the wheels on your index do not bring it",
                          .remedy = fmt::format("change one of the two, or leave `{}` out", name)});
  }
}

[[noreturn]] void refuse_packages(const Recipe& recipe, const Stack& stack, const WheelQuery& query,
                                  std::string conflict) {
  for (const std::string& text : recipe.packages) {
    if (recipe.is_project && mentions(conflict, package_of(text))) {
      conflict += fmt::format("\n{} has `{}`", recipe.place_of(text), without_credentials(text));
    }
  }
  throw PackageConflict(
      Exit::no_stack,
      {.code = "package-conflict",
       .summary = recipe.is_project
                      ? fmt::format("the project's packages have no solution on Python {}",
                                    query.python.text())
                      : fmt::format("no Python packages satisfy `{}` on Python {}",
                                    join(query.requirements, " "), query.python.text()),
       .cause = conflict,
       .remedy = recipe.is_project ? "correct those lines, or list other versions under `packages` "
                                     "in a recipe with `project: .`"
                 : stack.frameworks.size() > 1 && recipe.packages.empty()
                     ? "name releases of the frameworks that are closer in age, or give each a "
                       "recipe of its own"
                     : "check the names in `packages`, or loosen a version"});
}

/// A project's hashes are of the releases that it pins, so they say nothing of any other.
void check_projects_hashes(const Recipe& recipe, Part& wheels) {
  for (const std::string& text : recipe.packages) {
    const Requirement pin = Requirement::of_pip(text).value_or(Requirement());
    const Strings hashes = value_of(recipe.declared.hashes, pin.name);
    const auto file = std::ranges::find(wheels.artifacts, pin.name, &Artifact::name);
    if (hashes.empty() || file == wheels.artifacts.end() || contains(hashes, file->digest.text())) {
      continue;
    }
    const std::string build =
        has(file->version, "+") ? file->version.substr(file->version.find('+') + 1) : "";
    const bool is_comparable = std::ranges::any_of(hashes, [&](const std::string& hash) {
      return hash.starts_with(file->digest.algorithm + ":");
    });
    if (is_comparable && build == pin.build &&
        pin.range().admits(Version::leading(file->version).value_or(Version()))) {
      fail(Exit::download, {.code = "hash-mismatch",
                            .summary = fmt::format("{}: `{}` has none of the hashes on that line",
                                                   recipe.place_of(text), file->file_name),
                            .cause = "its index gives " + file->digest.text(),
                            .remedy = "find out why before you change the line"});
    }
    wheels.notes.push_back(not_honoured(
        recipe.place_of(text), fmt::format("the hashes do not cover `{}`", file->file_name),
        "it is checked by its index's hash alone"));
  }
}

/// conda has installed these already, in the same version.
void leave_to_conda(const std::vector<Artifact>& brought, std::vector<Artifact>& wheels) {
  std::erase_if(wheels, [&](const Artifact& wheel) {
    const auto same = std::ranges::find(brought, wheel.name, &Artifact::name);
    return same != brought.end() && !wheel.version.empty() &&
           Version::leading(same->version) == Version::leading(wheel.version);
  });
}

}  // namespace

void pin_wheels(const StackRequest& request, Sources& sources, Proposal& proposal) {
  const Recipe& recipe = request.recipe;
  const Stack& stack = proposal.resolution.stack;
  WheelQuery query = query_of_lists(request, proposal);
  add_makers_indexes(recipe, stack, request.machine, sources, query);
  add_stack(request, proposal, sources, query);
  if (!recipe.solver.is_lenient) add_own_limits(request, proposal, query);
  set_date(proposal.decided.date, query);
  free_nvidias_wheels(request, stack, query);
  const auto solve = [&](bool with_ptxas) {
    WheelQuery limited = query;
    append(limited.constraints, limits_on_cuda(request, stack, with_ptxas));
    return solve_with_sources(limited, stack.find("pytorch"), request, sources);
  };
  Solution solution = solve(/*with_ptxas=*/true);
  if (!solution.conflict.empty() && stack.frameworks.size() > 1 && stack.wheels_bring_cuda()) {
    // JAX may need a newer ptxas than the other framework's CUDA has. Any of the same major works.
    solution = solve(/*with_ptxas=*/false);
  }
  if (!solution.conflict.empty()) refuse_packages(recipe, stack, query, solution.conflict);

  Part& wheels = *proposal.lock.find(Part::wheels);
  wheels.state = Part::State::pinned;
  wheels.artifacts = solution.packages;
  check_projects_hashes(recipe, wheels);
  leave_to_conda(conda_packages_of(request, proposal.lock), wheels.artifacts);
  for (Artifact& package : wheels.artifacts) {
    if (recipe.wheel && package.digest == recipe.wheel->digest) package.url = recipe.wheel->url;
  }
  for (const Artifact& package : solution.packages) {
    const auto [key, is_package] = constraint_key(package.name, request.catalog);
    const std::string& name = is_package ? package.name : key;
    const Release* framework = stack.find(key);
    const bool is_main =
        package.name != "jaxlib" && (framework == nullptr || framework->build != custom_build ||
                                     package.name == package_of(framework->package));
    if (is_main && wheels.versions.contains(name)) wheels.versions[name] = package.version;
  }
  if (stack.wheels_bring_cuda()) note_what_wheels_bring(solution, request, stack, wheels);
  require_named_libraries(request, stack, wheels);
}

}  // namespace gpusetup
