#include <fmt/core.h>

#include "base/collections.h"
#include "base/url.h"
#include "pin/parts.h"

namespace gpusetup {
namespace {

/// An NVIDIA wheel's possible names. Up to CUDA 12 they end in `-cuMAJOR`; from 13 most do not.
Strings spellings(const std::string& wheel, const CudaRelease& cuda) {
  return {fmt::format("{}-cu{}", wheel, cuda.version.part(0)), wheel};
}

/// Constraints for NVIDIA's wheels. Without them, a framework that accepts a range would get the
/// index's newest CUDA and libraries, which may be too new for this driver or this GPU.
Strings limits_on_cuda(const StackRequest& request, Stack stack, bool with_ptxas) {
  // What the recipe's wheel or a release beyond the catalog accepts is not known, so it sets no
  // limit.
  std::erase_if(stack.frameworks, [](const Release* build) {
    return build->build == custom_build || build->modelled_on;
  });
  if (!stack.wheels_bring_cuda()) return {};
  Strings constraints;
  const auto limit = [&](const std::string& wheel, const VersionRange& range) {
    for (const std::string& name : spellings(wheel, *stack.cuda)) {
      constraints.push_back(name + range.bounds());
    }
  };
  const auto is_open = [&](const std::string& component) {
    const auto accepted = stack.bundled(component);
    return accepted && accepted->spans_lines();
  };
  // These wheels are numbered by build (12.9.79), so only their line compares with a release.
  const VersionRange lines(request.recipe.range("cuda").from().value_or(Version({0})).line(),
                           stack.cuda->version.line());
  if (is_open("cuda")) limit(request.catalog.component("cudart")->wheel, lines);
  if (with_ptxas && (is_open("cuda") || stack.frameworks.size() > 1)) {
    limit(request.catalog.component("ptxas")->wheel, lines);
  }
  for (const Release* library : stack.libraries) {
    const std::string& name = library->component;
    const std::string& wheel = request.catalog.library(name)->wheel;
    if (!is_open(name) || wheel.empty()) continue;
    limit(wheel,
          VersionRange(Version({0}), library->version).intersection(request.recipe.range(name)));
  }
  return constraints;
}

std::string framework_requirement(const Recipe& recipe, const Release& build,
                                  const Artifact& drafted, Sources& sources) {
  if (build.build != custom_build) {
    return build.package + build.versions.intersection(recipe.range(build.component)).bounds();
  }
  return fmt::format("{} @ {}", build.package, file_url(sources.download(drafted)));
}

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

}  // namespace

void pin_wheels(const StackRequest& request, const Stack& stack, Sources& sources, Lock& lock) {
  const Recipe& recipe = request.recipe;
  Part& wheels = *lock.find(Part::wheels);
  wheels.state = Part::State::pinned;

  WheelQuery query{
      .python = Version::leading(lock[Part::python].versions.at("python")).value_or(Version()),
      .requirements = recipe.packages,
      .index = recipe.pip_index};
  if (request.installed) query.installed = (*request.installed)[Part::wheels].artifacts;
  for (const Release* build : stack.frameworks) {
    const Artifact& drafted =
        *std::ranges::find(wheels.artifacts, build->component, &Artifact::name);
    query.requirements.push_back(framework_requirement(recipe, *build, drafted, sources));
    append(query.requirements, build->requirements);
    if (!build->index.empty()) query.framework_index = build->index;
    if (!build->find_links.empty()) query.find_links = build->find_links;
  }
  query.constraints = limits_on_cuda(request, stack, /*with_ptxas=*/true);
  Solution solution = solve_wheels(query, stack.find("pytorch"), request.machine, sources);
  if (!solution.conflict.empty() && stack.frameworks.size() > 1 && !query.constraints.empty()) {
    // JAX may need a newer ptxas than the other framework's CUDA has. Any of the same major works.
    query.constraints = limits_on_cuda(request, stack, /*with_ptxas=*/false);
    solution = solve_wheels(query, stack.find("pytorch"), request.machine, sources);
  }
  if (!solution.conflict.empty()) {
    fail(Exit::no_stack,
         {.code = "package-conflict",
          .summary = fmt::format("no Python packages satisfy `{}` on Python {}",
                                 join(query.requirements, " "), query.python.text()),
          .cause = solution.conflict,
          .remedy = stack.frameworks.size() > 1 && recipe.packages.empty()
                        ? "name releases of the frameworks that are closer in age, or give each a "
                          "recipe of its own"
                        : "check the names in `packages`, or loosen a version"});
  }
  wheels.artifacts = solution.packages;
  for (Artifact& package : wheels.artifacts) {
    if (recipe.wheel && package.digest == recipe.wheel->digest) package.url = recipe.wheel->url;
  }
  for (const Release* build : stack.frameworks) {
    if (const Artifact* main = solution.find(split(build->package, "[").front())) {
      wheels.versions[build->component] = main->version;
    }
  }
  if (stack.wheels_bring_cuda()) note_what_wheels_bring(solution, request, stack, wheels);
  require_named_libraries(request, stack, wheels);
}

}  // namespace gpusetup
