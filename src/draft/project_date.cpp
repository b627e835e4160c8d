#include "draft/project_date.h"

#include <fmt/core.h>

#include "recipe/requirement.h"

namespace gpusetup {
namespace {

/// Authors pin what is current, so a project is a little younger than its newest pin. A longer
/// margin would let in more of the releases that broke those pins.
constexpr std::chrono::days margin{60};
constexpr std::chrono::days half_year{183};
constexpr std::chrono::days whole_year{365};

/// Whether the pins say enough about the project's age. One pin among many open lines does not.
bool has_telling_pins(const Recipe& recipe, const Catalog& catalog) {
  for (const auto& [name, pin] : recipe.dated_pins) {
    if (!pin.range.spans_lines() && recipe.is_in_project(pin.place)) return true;
  }
  for (const std::string& framework : recipe.frameworks()) {
    const auto rows = catalog.packages.dated(framework);
    if (!rows.empty() && !recipe.range(framework).admits(rows.back()->last) &&
        recipe.range(framework).below()) {
      return true;
    }
  }
  const auto pins = std::ranges::count_if(recipe.packages, [&](const std::string& text) {
    return Requirement::of_pip(text).value_or(Requirement()).is_pin() &&
           recipe.is_in_project(recipe.place_of(text));
  });
  return pins > 0 && static_cast<std::size_t>(pins) * 4 >=
                         recipe.packages.size() + recipe.declared.conda.size();
}

std::vector<DatedLine> dated_by_catalog(const Recipe& recipe, const Catalog& catalog) {
  std::vector<DatedLine> lines;
  const auto add = [&](const std::string& name, const VersionRange& range, bool counts_cap) {
    const auto rows = catalog.packages.dated(name, range);
    if (rows.empty() || !(range.from() || (counts_cap && range.below()))) return;
    const bool is_capped = counts_cap && !range.admits(catalog.packages.dated(name).back()->last);
    if (!is_capped && !range.from()) return;
    const DatedReleases& row = is_capped && range.spans_lines() ? *rows.back() : *rows.front();
    lines.push_back({name_on_pypi(name) + " " + range.text(), row.released});
  };
  for (const auto& [name, pin] : recipe.dated_pins) {
    if (recipe.is_in_project(pin.place)) add(name, pin.range, false);
  }
  for (const std::string& framework : recipe.frameworks()) {
    add(framework, recipe.range(framework), true);
  }
  return lines;
}

}  // namespace

bool needs_dating(const Recipe& recipe) {
  return recipe.is_project && recipe.as_of.empty() && recipe.declared.locked.empty();
}

void choose_date(Recipe& recipe, const History& history, const std::vector<DatedLine>& from_index,
                 const Catalog& catalog, Date now) {
  Decisions& decided = recipe.decided;
  decided.date = parse_date(recipe.as_of);
  decided.date_reason = decided.date ? "that date was asked for" : "";
  if (!needs_dating(recipe)) return;
  std::vector<DatedLine> lines = from_index;
  append(lines, dated_by_catalog(recipe, catalog));
  const auto newest = std::ranges::max_element(lines, {}, &DatedLine::released);
  const bool has_pins = newest != lines.end() && has_telling_pins(recipe, catalog);
  const std::optional<Date> commit =
      has_pins ? history.of_files : std::max(history.of_files, history.of_code);
  // A recent commit of long outdated pins is more likely a copy of an old project than a new one.
  const bool is_copy =
      commit && has_pins && now - *commit<half_year&& * commit - newest->released> whole_year;
  if (commit && !is_copy && (newest == lines.end() || *commit >= newest->released)) {
    decided.date = commit;
    decided.date_reason = fmt::format("the last commit to the project's {} was made then",
                                      commit == history.of_files ? "list of dependencies" : "code");
  } else if (has_pins) {
    decided.date = newest->released + margin;
    decided.date_reason =
        fmt::format("that is {} days after the release of the project's newest pin, {}",
                    margin.count(), newest->title);
  }
  if (decided.date > now - margin) decided.date.reset();
}

std::map<std::string, Version> versions_of_its_time(const Recipe& recipe, const Catalog& catalog) {
  std::map<std::string, Version> versions;
  const std::optional<Date>& date = recipe.decided.date;
  if (!date) return versions;
  // A project that has kept its framework has most likely kept its Python too.
  Date python_date = *date;
  for (const std::string& framework : recipe.frameworks()) {
    const auto rows = catalog.packages.dated(framework, recipe.range(framework));
    if (!rows.empty()) python_date = std::min(python_date, rows.back()->released + margin);
  }
  // Most packages have wheels for a Python within a year of its release.
  for (const PythonRelease& python : catalog.pythons) {
    if (python.released &&
        (*python.released + whole_year <= python_date || python.version == Version({3, 6}))) {
      versions.emplace("python", python.version);
    }
  }
  Strings names = recipe.frameworks();
  for (const auto& [family, constraint] : recipe.package_constraints) names.push_back(family);
  for (const std::string& name : names) {
    for (const DatedReleases* row : catalog.packages.dated(name)) {
      if (row->released > *date && versions.contains(name)) continue;
      versions[name] = row->last.part(0) == 0 ? row->last : row->last.line();
    }
  }
  return versions;
}

Decisions with_date_for(const Stack& stack, Decisions decided) {
  if (!decided.date || stack.python == nullptr || !stack.python->released) return decided;
  const Date earliest = *stack.python->released + half_year;
  if (*decided.date >= earliest) return decided;
  decided.date_reason =
      fmt::format("few wheels for Python {} existed before. It would be {} otherwise: {}",
                  stack.python->version.text(), date_text(*decided.date), decided.date_reason);
  decided.date = earliest;
  return decided;
}

Finding describe_date(Date date, const std::string& reason, bool is_final) {
  return {
      .code = "as-of",
      .severity = Severity::note,
      .summary = fmt::format("unpinned packages are chosen as they were on {}", date_text(date)),
      .cause = reason + (is_final ? "" : ". `apply` looks up every pin, and may find a later date"),
      .remedy = "for the newest, pass `--as-of now`, or put `as_of: now` in a recipe"};
}

}  // namespace gpusetup
