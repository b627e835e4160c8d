#include <fmt/core.h>

#include "base/collections.h"
#include "base/package_name.h"
#include "base/url.h"
#include "draft/interpret.h"
#include "pin/parts.h"
#include "pin/wheel_query.h"
#include "pin/wheel_solver.h"
#include "recipe/requirement.h"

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
    const VersionConstraint& asked = recipe.constraints.at(build.component);
    Requirement requirement = Requirement::of_pip(build.package).value_or(Requirement());
    if (!asked.package.empty() && !build.uses_gpu) requirement.name = asked.package;
    append(requirement.extras, asked.extras);
    return requirement.title() + build.versions.intersection(asked.range).bounds();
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

std::vector<Artifact> conda_packages_of(const StackRequest& request, const Lock& lock) {
  if (request.recipe.declared.conda.empty()) return {};
  return brought_by_conda(lock[Part::python].artifacts, request.catalog);
}

/// The recipe's own lists, with the versions that it would like to keep.
WheelQuery query_of_lists(const StackRequest& request, const Proposal& proposal) {
  const Recipe& recipe = request.recipe;
  const Part& python = proposal.lock[Part::python];
  WheelQuery query =
      query_of_recipe(request, proposal.resolution.stack,
                      Version::leading(python.versions.at("python")).value_or(Version()));
  query.requirements = recipe.solver.requirements;
  append(query.requirements, python.from_pip);
  query.constraints = recipe.solver.limits;
  query.overrides = recipe.declared.overrides;
  query.hashes = recipe.declared.hashes;
  append(query.only_binary, recipe.solver.only_binary);
  query.installed = conda_packages_of(request, proposal.lock);
  for (const Artifact& package : query.installed) query.own_dates[package.name] = std::nullopt;
  for (const std::string& text : recipe.declared.locked) {
    const Strings words = split(text, "=");
    query.installed.push_back({words.front(), words.back().substr(0, words.back().find('+'))});
  }
  // Versions that were chosen for another date, or before the project's own lock changed, give way.
  const Lock earlier = request.installed.value_or(Lock());
  if (earlier.decisions.value_or(KeptDecisions()).decided.date != recipe.decided.date) return query;
  for (const Artifact& package : earlier[Part::wheels].artifacts) {
    if (std::ranges::count(query.installed, package.name, &Artifact::name) == 0) {
      query.installed.push_back(package);
    }
  }
  return query;
}

/// The versions of a package that the requirements and constraints so far allow.
VersionRange allowed_by(const WheelQuery& query, const std::string& package) {
  VersionRange range;
  for (const Strings* list : {&query.requirements, &query.constraints}) {
    for (const std::string& text : *list) {
      if (package_of(text) == package) {
        range = range.intersection(Requirement::of_pip(text).value_or(Requirement()).range());
      }
    }
  }
  return range;
}

/// Limits that make a working stack more likely. The recipe's own lines count for more.
void add_own_limits(const StackRequest& request, const Proposal& proposal, WheelQuery& query) {
  const Recipe& recipe = request.recipe;
  const Stack& stack = proposal.resolution.stack;
  for (const Artifact& package : conda_packages_of(request, proposal.lock)) {
    const auto is_versioned = [&](const std::string& spec) {
      return package_of(spec) == package.name && spec.find_first_of("=<>") != std::string::npos;
    };
    if (std::ranges::any_of(recipe.solver.conda, is_versioned) &&
        allowed_by(query, package.name).bounds().empty()) {
      query.constraints.push_back(package.name + "==" + package.version + ".*");
    }
  }
  for (const Release* build : stack.frameworks) {
    for (const std::string& text : build->requirements) {
      const Requirement own = Requirement::of_pip(text).value_or(Requirement());
      if (own.range().overlaps(allowed_by(query, own.name))) query.requirements.push_back(text);
    }
  }
  if (!recipe.has_python_packages() || !query.no_binary.empty()) return;
  for (const KnownPackage& package : request.catalog.packages.known) {
    if (package.is_compiled &&
        (recipe.decided.is_ported || allowed_by(query, package.name).spans_lines())) {
      query.only_binary.push_back(package.name);
    }
  }
}

/// A framework from after the date pins NVIDIA's wheels of its own time. To say so now saves a
/// solve for each of them.
void free_nvidias_wheels(const StackRequest& request, const Stack& stack, WheelQuery& query) {
  const Release* pytorch = stack.find("pytorch");
  if (pytorch == nullptr || stack.cuda == nullptr || stack.frameworks.size() > 1) return;
  const auto releases = request.catalog.packages.dated("pytorch", pytorch->versions);
  if (releases.empty() || releases.front()->released <= query.as_of) return;
  Strings wheels;
  for (const ToolkitComponent& component : request.catalog.components) {
    wheels.push_back(component.wheel);
  }
  for (const Library& library : request.catalog.libraries) wheels.push_back(library.wheel);
  std::erase(wheels, "");
  for (const std::string& wheel : wheels) {
    for (const std::string& name : spellings(wheel, *stack.cuda)) {
      query.own_dates[name] = std::nullopt;
    }
  }
}

/// Adds the frameworks and the GPU packages, and leaves out what would overwrite their files.
void add_stack(const StackRequest& request, const Proposal& proposal, Sources& sources,
               WheelQuery& query) {
  const Recipe& recipe = request.recipe;
  const PackageTables& tables = request.catalog.packages;
  const Stack& stack = proposal.resolution.stack;
  for (const Release* build : stack.frameworks) {
    const Artifact& drafted = *std::ranges::find(proposal.lock[Part::wheels].artifacts,
                                                 build->component, &Artifact::name);
    const std::string& requirement =
        query.requirements.emplace_back(framework_requirement(recipe, *build, drafted, sources));
    query.own_dates[package_of(requirement)] = std::nullopt;
    for (const char* other : {"tensorflow", "tensorflow-gpu", "tensorflow-cpu"}) {
      if (build->component == "tensorflow" && other != package_of(requirement)) {
        query.excluded.emplace_back(other);
      }
    }
  }
  for (const Release* row : stack.packages) {
    if (recipe.package_constraints.at(row->component).is_from_conda) continue;
    query.requirements.push_back(requirement_for(*row, request, proposal.resolution));
    if (!row->index.empty()) query.own_dates[row->package] = std::nullopt;
    for (const KnownPackage& other : tables.known) {
      if (other.name == row->package && !other.replaces.empty()) {
        query.excluded.push_back(other.replaces);
      }
      if (other.family == row->component && other.name != row->package) {
        query.excluded.push_back(other.name);
      }
    }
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

Solution solve_freely(const StackRequest& request, const Proposal& proposal, Sources& sources) {
  const Recipe& recipe = request.recipe;
  WheelQuery query = query_of_lists(request, proposal);
  query.installed.clear();
  for (const std::string& framework : recipe.frameworks()) {
    query.requirements.push_back(name_on_pypi(framework) + recipe.range(framework).bounds());
  }
  for (const Release* row : proposal.resolution.stack.packages) {
    const VersionConstraint& asked = recipe.package_constraints.at(row->component);
    if (row->index.empty() && row->find_links.empty() && !asked.is_from_conda) {
      query.requirements.push_back(row->package + versions_asked(asked));
    }
  }
  for (const KnownPackage& package : request.catalog.packages.known) {
    if (package.is_compiled && allowed_by(query, package.name).spans_lines()) {
      query.only_binary.push_back(package.name);
    }
  }
  set_date(proposal.decided.date, query);
  return solve_with_sources(query, nullptr, request, sources);
}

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
