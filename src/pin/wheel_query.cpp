#include "pin/wheel_query.h"

#include "base/package_name.h"
#include "draft/index_addresses.h"
#include "recipe/requirement.h"

namespace gpusetup {
namespace {

/// An address for another CUDA or another PyTorch has builds that would not load.
bool suits_stack(const std::string& url, const Recipe& recipe, const Stack& stack) {
  const std::string tag = build_tag_of(url);
  if (tag.empty()) return true;
  const Release* pytorch = stack.find("pytorch");
  if (pytorch != nullptr && has(url.substr(url.rfind('/', url.rfind(tag))), "torch")) {
    return tag == pytorch->build &&
           std::ranges::count(recipe.decided.moves, "pytorch", &Move::name) == 0;
  }
  const auto cuda = cuda_of_build(tag);
  return !cuda || stack.cuda == nullptr || cuda->part(0) == stack.cuda->version.part(0);
}

bool has_wheel(WheelQuery place, const std::string& requirement, const Machine& machine,
               Sources& sources) {
  place.requirements = {requirement};
  place.only_binary = {":all:"};
  place.alone = true;
  return sources.solve_wheels(place, machine).conflict.empty();
}

/// Whether one of the recipe's own indexes or pages of links has a wheel of it.
bool is_at_own_place(const std::string& requirement, const WheelQuery& query,
                     const Machine& machine, Sources& sources) {
  const std::string name = package_of(requirement);
  if (query.package_indexes.contains(name)) return true;
  if (!query.find_links.empty() &&
      has_wheel({.python = query.python, .find_links = query.find_links, .no_index = true},
                requirement, machine, sources)) {
    return true;
  }
  return std::ranges::any_of(query.extra_indexes, [&](const std::string& index) {
    return has_wheel({.python = query.python, .package_indexes = {{name, index}}}, requirement,
                     machine, sources);
  });
}

void add_framework_indexes(const Release& build, const Machine& machine, Sources& sources,
                           WheelQuery& query) {
  const auto is_jaxs = [](const std::string& url) { return has(url, "jax"); };
  if (!build.find_links.empty() && std::ranges::none_of(query.find_links, is_jaxs)) {
    query.find_links.push_back(build.find_links);
  }
  if (build.component != "pytorch") return;
  query.framework_index = build.index;
  const std::string requirement = build.package + build.versions.bounds();
  for (const std::string& index : query.extra_indexes) {
    if (build_tag_of(index) == build.build &&
        has_wheel({.python = query.python, .package_indexes = {{build.package, index}}},
                  requirement, machine, sources)) {
      query.framework_index = index;
      return;
    }
  }
  if (!build.index.empty() && !query.find_links.empty() &&
      has_wheel({.python = query.python, .find_links = query.find_links, .no_index = true},
                requirement, machine, sources)) {
    query.framework_index.clear();
  }
}

}  // namespace

WheelQuery query_of_recipe(const StackRequest& request, const Stack& stack, const Version& python) {
  const Recipe& recipe = request.recipe;
  const Declared& declared = recipe.declared;
  WheelQuery query{.python = python,
                   .index = recipe.pip_index,
                   .extra_indexes = recipe.solver.extra_indexes,
                   .find_links = recipe.solver.find_links,
                   .package_indexes = recipe.solver.package_indexes,
                   .no_index = declared.no_index,
                   .prereleases = declared.prereleases,
                   .only_binary = declared.only_binary,
                   .no_binary = declared.no_binary};
  const auto is_unfit = [&](const std::string& url) {
    return !suits_stack(url, recipe, stack) ||
           (recipe.decided.default_index_only && names_makers_index(url, request.catalog));
  };
  std::erase_if(query.extra_indexes, is_unfit);
  std::erase_if(query.find_links, is_unfit);
  std::erase_if(query.package_indexes, [&](const auto& entry) { return is_unfit(entry.second); });
  return query;
}

void add_makers_indexes(const Recipe& recipe, const Stack& stack, const Machine& machine,
                        Sources& sources, WheelQuery& query) {
  const WheelQuery own = query;
  for (const Release* build : stack.frameworks) {
    add_framework_indexes(*build, machine, sources, query);
  }

  const Release* pytorch = stack.find("pytorch");
  for (const Release* row : stack.packages) {
    // The usual index has the source of a package with a page of links. Of one with an index of its
    // own it has only a stub, which a machine with no card can bear.
    const bool is_built =
        (recipe.decided.default_index_only && (row->index.empty() || machine.lacks_gpu())) ||
        contains(query.no_binary, row->package) || contains(query.no_binary, ":all:");
    if ((row->index.empty() && row->find_links.empty()) || is_built ||
        recipe.package_constraints.at(row->component).is_from_conda ||
        is_at_own_place(row->package + row->versions.bounds(), own, machine, sources)) {
      continue;
    }
    if (!row->index.empty()) {
      query.package_indexes[row->package] = row->index;
      add_once(query.extra_indexes, row->index);  // It has the package's own dependencies too.
    } else if (pytorch != nullptr && pytorch->build != custom_build) {
      add_once(query.find_links,
               replace_all(replace_all(row->find_links, "{build}", pytorch->build), "{pytorch}",
                           pytorch->version.text()));
    }
  }
}

bool comes_from_usual_index(const Release& package, const Recipe& recipe) {
  return package.index.empty() && package.find_links.empty() &&
         !recipe.package_constraints.at(package.component).is_from_conda;
}

std::string versions_asked(const VersionConstraint& asked) {
  // uv takes a release that has been yanked only for a lone `==`.
  const bool says_all =
      Requirement{.specifier = asked.specifier}.range().bounds() == asked.range.bounds();
  return says_all ? asked.specifier
                  : join(split(asked.specifier + "," + asked.range.bounds(), ","), ",");
}

std::string requirement_for(const Release& package, const StackRequest& request,
                            const Resolution& resolution) {
  const VersionConstraint& asked = request.recipe.package_constraints.at(package.component);
  Strings clauses = split(versions_asked(asked), ",");
  const Releases& choices = resolution.choices.at(package.component);
  if (!choices.empty() && asked.range.spans_lines()) {
    Version lowest = choices.front()->version;
    const Release* newest = choices.front();
    for (const Release* row : choices) {
      lowest = std::min(lowest, row->versions.from().value_or(lowest));
      if (row->versions.below() > newest->versions.below()) newest = row;
    }
    clauses.push_back(">=" + lowest.text());
    // Releases after the catalog's last are not known to differ from it.
    if (newest->version != request.catalog.packages.releases_of(package.package).front()->version) {
      clauses.push_back("<" + newest->version.successor().text());
    }
  }
  return Requirement{package.package, asked.extras, join(clauses, ",")}.for_pip();
}

void set_date(std::optional<Date> date, WheelQuery& query) {
  if (!date) return;
  query.as_of = date;
  query.own_dates["certifi"] = std::nullopt;
  // uv builds with a recent Python, on which earlier releases of these do not run.
  constexpr Date oldest_build_tools = std::chrono::year(2021) / 9 / 1;
  for (const char* tool : {"setuptools", "wheel"}) {
    query.own_dates[tool] = std::max(*date, oldest_build_tools);
  }
  for (const Strings* list : {&query.requirements, &query.constraints}) {
    for (const std::string& text : *list) {
      const auto requirement = Requirement::of_pip(text);
      if (requirement && requirement->is_pin()) query.own_dates[requirement->name] = std::nullopt;
    }
  }
}

std::vector<Artifact> brought_by_conda(const std::vector<Artifact>& packages,
                                       const Catalog& catalog) {
  std::vector<Artifact> brought;
  for (Artifact package : packages) {
    // The build string of a Python package has "py", as in "py38h1234_0" and "pyhd8ed1ab_0".
    const std::string build = split(package.file_name, "-").back();
    package.name = normalized_name(package.name);
    const Spelling spelling = catalog.packages.spelling_of(package.name, "conda");
    if (spelling.meaning == "same") package.name = spelling.name;
    if (has(build, "py") &&
        !contains(Strings{"python", "pip", "setuptools", "wheel", "packaging"}, package.name)) {
      brought.push_back(package);
    }
  }
  return brought;
}

bool mentions(const std::string& message, const std::string& package) {
  return contains(split(lower(message), " \n`'\",=<>!~[{()"), package);
}

}  // namespace gpusetup
