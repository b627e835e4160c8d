#include <fmt/core.h>

#include "base/collections.h"
#include "base/url.h"
#include "pin/parts.h"

namespace gpusetup {
namespace {

constexpr const char* cudnn_wheel = "nvidia-cudnn";

/// NVIDIA's wheels end in the CUDA major up to 12; from 13 most do not.
Strings spellings(const std::string& wheel, const CudaRelease& cuda) {
  return {fmt::format("{}-cu{}", wheel, cuda.version.part(0)), wheel};
}

/// A wheel that accepts a range would get the newest CUDA and cuDNN on the index, which may be too
/// new for this driver or have dropped this GPU.
Strings limits_on_cuda(const StackRequest& request, const Stack& stack) {
  Strings constraints;
  const auto limit = [&](const std::string& wheel, const VersionRange& range) {
    for (const std::string& name : spellings(wheel, *stack.cuda)) {
      constraints.push_back(name + range.bounds());
    }
  };
  if (stack.framework->cuda.spans_lines()) {
    // These wheels are numbered by build (12.9.79), so only their line compares with a release.
    const VersionRange lines(request.recipe.range("cuda").from().value_or(Version({0})).line(),
                             stack.cuda->version.line());
    for (const char* name : {"cudart", "ptxas"})
      limit(request.catalog.component(name)->wheel, lines);
  }
  if (stack.cudnn != nullptr && stack.framework->cudnn.spans_lines()) {
    limit(cudnn_wheel, VersionRange(Version({0}), stack.cudnn->version)
                           .intersection(request.recipe.range("cudnn")));
  }
  return constraints;
}

std::string framework_requirement(const Recipe& recipe, const FrameworkBuild& build,
                                  const Artifact& drafted, Sources& sources) {
  if (!recipe.wheel) {
    return build.package + build.releases.intersection(recipe.range(recipe.framework)).bounds();
  }
  return fmt::format("{} @ {}", build.package, file_url(sources.download(drafted)));
}

void note_what_wheels_bring(const Solution& solution, const StackRequest& request,
                            const CudaRelease& cuda, Part& wheels) {
  const auto note = [&](const std::string& component, const std::string& wheel) {
    for (const std::string& name : spellings(wheel, cuda)) {
      const Artifact* package = solution.find(name);
      if (package == nullptr) continue;
      wheels.provides.push_back(component);
      if (component == "cudnn") wheels.versions["cudnn"] = package->version;
      if (const auto version = Version::leading(package->version);
          version && component == "cudart") {
        wheels.versions["cuda"] = version->line().text();
      }
    }
  };
  for (const ToolkitComponent& component : request.catalog.components)
    note(component.name, component.wheel);
  note("cudnn", cudnn_wheel);
}

}  // namespace

void pin_wheels(const StackRequest& request, const Stack& stack, Sources& sources, Lock& lock) {
  const Recipe& recipe = request.recipe;
  Part& wheels = *lock.find(Part::wheels);
  wheels.state = Part::State::pinned;
  const FrameworkBuild* build = stack.framework;
  WheelQuery query{
      .python = Version::leading(lock[Part::python].versions.at("python")).value_or(Version()),
      .requirements = recipe.packages,
      .index = recipe.pip_index};
  if (request.installed) query.installed = (*request.installed)[Part::wheels].artifacts;
  if (build != nullptr) {
    query.requirements.push_back(
        framework_requirement(recipe, *build, wheels.artifacts.front(), sources));
    append(query.requirements, build->requirements);
    query.framework_index = build->index;
    query.find_links = build->find_links;
    // What a release beyond the catalog accepts is not known, so it is not held back.
    if (build->brings_cuda && !build->modelled_on && !recipe.wheel) {
      query.constraints = limits_on_cuda(request, stack);
    }
  }

  const Solution solution = solve_wheels(query, build, request.machine, sources);
  if (!solution.conflict.empty()) {
    fail(Exit::no_stack,
         {.code = "package-conflict",
          .summary = fmt::format("no Python packages satisfy `{}` on Python {}",
                                 join(query.requirements, " "), query.python.text()),
          .cause = solution.conflict,
          .remedy = "check the names in `packages`, or loosen a version"});
  }
  wheels.artifacts = solution.packages;
  for (Artifact& package : wheels.artifacts) {
    if (recipe.wheel && package.digest == recipe.wheel->digest) package.url = recipe.wheel->url;
  }
  if (build == nullptr) return;
  if (const Artifact* main = solution.find(split(build->package, "[").front())) {
    wheels.versions[recipe.framework] = main->version;
  }
  if (build->brings_cuda) note_what_wheels_bring(solution, request, *stack.cuda, wheels);
}

}  // namespace gpusetup
