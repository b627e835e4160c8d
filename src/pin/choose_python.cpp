#include "pin/choose_python.h"

#include "pin/wheel_query.h"
#include "recipe/requirement.h"

namespace gpusetup {
namespace {

const Version oldest_worth_trying({3, 6});

/// The newest patch is not known yet, and a package may need a later one than the first.
Version last_patch_of(const Version& python) {
  return Version({python.part(0), python.part(1), 99});
}

Resolution resolve_with(const Version& python, const StackRequest& request) {
  return resolve(with_python(request.recipe, python), request.machine, request.catalog,
                 request.preferences());
}

/// The project's own lines that name versions.
Strings versioned_lines(const Recipe& recipe, const Stack& stack) {
  Strings lines;
  for (const std::string& text : recipe.solver.requirements) {
    const auto requirement = Requirement::of_pip(text);
    if (requirement && requirement->range().from() && recipe.is_in_project(recipe.place_of(text))) {
      lines.push_back(text);
    }
  }
  for (const std::string& framework : recipe.frameworks()) {
    const VersionConstraint& asked = recipe.constraints.at(framework);
    if (asked.range.from() && recipe.is_in_project(asked.place)) {
      lines.push_back(name_on_pypi(framework) + asked.range.bounds());
    }
  }
  for (const Release* row : stack.packages) {
    const VersionConstraint& asked = recipe.package_constraints.at(row->component);
    if (asked.range.from() && comes_from_usual_index(*row, recipe) &&
        recipe.is_in_project(asked.place)) {
      lines.push_back(row->package + versions_asked(asked));
    }
  }
  return lines;
}

}  // namespace

bool is_installed_python(const Version& python, const StackRequest& request) {
  if (!request.installed) return false;
  const auto installed = Version::leading(value_of(request.installed->versions(), "python"));
  return installed && installed->line() == python;
}

Recipe with_python(Recipe recipe, const Version& python) {
  VersionConstraint& constraint = recipe.constraints["python"];
  constraint.range = constraint.range.intersection(VersionRange(python));
  constraint.origin = VersionConstraint::Origin::derived;
  constraint.reason = "the nearest for which the packages have wheels";
  return recipe;
}

std::vector<Version> RequirementProbe::possible_pythons(const Version& preferred) const {
  std::vector<Version> pythons = {preferred};
  for (const PythonRelease& python : request_.catalog.pythons) {
    if (python.version != preferred && python.settled && python.version >= oldest_worth_trying &&
        request_.recipe.range("python").admits(python.version) &&
        resolve_with(python.version, request_).works()) {
      pythons.push_back(python.version);
    }
  }
  // An older Python comes before a newer one, since pins are more often too old than too new.
  std::ranges::stable_sort(pythons, {}, [&](const Version& python) {
    const int ahead = python.part(1) - preferred.part(1);
    return ahead > 0 ? 2 * ahead + 1 : -2 * ahead;
  });
  return pythons;
}

Solution RequirementProbe::ask(const Version& python, bool for_dates) {
  const Recipe& recipe = request_.recipe;
  const Resolution resolution = resolve_with(python, request_);
  const Stack& stack = resolution.stack;
  WheelQuery query = query_of_recipe(request_, stack, last_patch_of(python));
  query.alone = true;
  query.lowest = for_dates;
  if (for_dates) {
    query.requirements = versioned_lines(recipe, stack);
  } else {
    query.requirements = recipe.solver.requirements;
    query.constraints = recipe.solver.limits;
    for (const Release* row : stack.packages) {
      if (comes_from_usual_index(*row, recipe)) {
        query.requirements.push_back(requirement_for(*row, request_, resolution));
      }
    }
    for (const std::string& text : recipe.declared.locked) {
      const Strings words = split(text, "=");
      query.installed.push_back({words.front(), words.back()});
    }
  }
  std::erase_if(query.requirements, [](const std::string& text) { return has(text, ":/"); });
  return query.requirements.empty() ? Solution() : sources_.solve_wheels(query, request_.machine);
}

bool RequirementProbe::suits_conda_pins(const Version& python) {
  Strings specs = request_.recipe.solver.conda;
  std::erase_if(specs, [](const std::string& text) {
    return !Requirement::of_conda(text).value_or(Requirement()).range().below();
  });
  if (specs.empty()) return true;
  specs.push_back("python=" + python.text());
  const Solution solution = sources_.solve_conda({specs}, request_.machine);
  // Any other conflict is the same with every Python.
  return solution.conflict.empty() || !mentions(solution.conflict, "python");
}

std::vector<Version> RequirementProbe::best_pythons(const std::vector<Version>& pythons) {
  std::vector<std::pair<Version, Solution>> answers;
  for (const Version& python : pythons) {
    const Solution solution = ask(python, false);
    if (!solution.conflict.empty() || !suits_conda_pins(python)) continue;
    answers.emplace_back(python, solution);
    // A source package that the stack already builds gave no reason to leave its Python last time.
    const std::vector<Artifact> installed = is_installed_python(python, request_)
                                                ? request_.installed.value().artifacts()
                                                : std::vector<Artifact>();
    const auto needs_no_new_build = [&](const Artifact& file) {
      return is_wheel(file) || std::ranges::any_of(installed, [&](const Artifact& other) {
               return other.name == file.name && other.version == file.version;
             });
    };
    if (std::ranges::all_of(solution.packages, needs_no_new_build)) break;
  }
  // A release that has no wheel for any Python is built wherever it goes, and does not count.
  std::set<std::string> with_wheels;
  for (const auto& [python, solution] : answers) {
    for (const Artifact& file : solution.packages) {
      if (is_wheel(file)) with_wheels.insert(file.name + " " + file.version);
    }
  }
  std::ranges::stable_sort(answers, {}, [&](const auto& answer) {
    return std::ranges::count_if(answer.second.packages, [&](const Artifact& file) {
      return !is_wheel(file) && with_wheels.contains(file.name + " " + file.version);
    });
  });
  std::vector<Version> best;
  best.reserve(answers.size());
  for (const auto& [python, solution] : answers) best.push_back(python);
  return best;
}

std::optional<std::vector<DatedLine>> RequirementProbe::date_lines(
    const std::vector<Version>& pythons) {
  std::vector<DatedLine> lines;
  for (const Version& python : pythons) {
    const Solution solution = ask(python, true);
    if (!solution.conflict.empty()) continue;
    if (!solution.packages.empty() && solution.released.empty()) return std::nullopt;
    for (const auto& [name, date] : solution.released) {
      lines.push_back({name + " " + solution.find(name)->version, date});
    }
    break;
  }
  return lines;
}

bool RequirementProbe::had_wheels(const Artifact& package, const Version& python) {
  return std::ranges::any_of(request_.catalog.pythons, [&](const PythonRelease& older) {
    if (older.version >= python || older.version < oldest_worth_trying) return false;
    const WheelQuery query{.python = last_patch_of(older.version),
                           .requirements = {package.name + "==" + package.version},
                           .index = request_.recipe.pip_index,
                           .only_binary = {":all:"},
                           .alone = true};
    return sources_.solve_wheels(query, request_.machine).conflict.empty();
  });
}

}  // namespace gpusetup
