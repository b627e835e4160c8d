#include "recipe/constraints.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/collections.h"
#include "catalog/extrapolate.h"

namespace gpusetup {

Strings versioned_keys(const Catalog& catalog) {
  Strings keys = framework_names();
  append(keys, {"python", "cuda"});
  append(keys, catalog.library_names());
  return keys;
}

VersionConstraint read_constraint(const YamlNode& node) {
  const std::string& text = node.text();
  const std::size_t plus = std::min(text.find('+'), text.size());
  const auto range = VersionRange::parse(text.substr(0, plus));
  if (!range) {
    node.refuse(fmt::format("`{}` is not a version", text),
                "write numbers and dots (`12.4`), a range in quotes (`'>=12.1,<13'`) or `latest`");
  }
  return {.range = *range,
          .build = lower(trim(text.substr(std::min(plus + 1, text.size())))),
          .place = node.place};
}

void add_constraint(const YamlNode& node, const VersionConstraint& constraint, Recipe& recipe) {
  if (!contains(framework_names(), node.key) && !constraint.build.empty()) {
    node.refuse("only a framework has builds", "leave out the `+` and what follows it");
  }

  recipe.constraints[node.key] = constraint;
}

bool is_plausible(const std::string& component, const VersionConstraint& constraint,
                  const Catalog& catalog) {
  if (knows(catalog, component, constraint.range)) return true;
  const auto& typed = constraint.range.from();
  const auto model = typed ? model_for(catalog, component, *typed) : std::nullopt;
  if (!model) return false;
  if (model->line() == typed->line()) return true;
  // Anything but one of the next few releases after the newest is more likely a typo.
  constexpr int next_few = 10;
  const int majors_ahead = typed->part(0) - model->part(0);
  const int minors_ahead = typed->part(1) - (majors_ahead == 0 ? model->part(1) : 0);
  return *model == known_versions(catalog, component).front() && majors_ahead <= 1 &&
         minors_ahead <= next_few;
}

Finding unknown_version(const std::string& component, const VersionConstraint& constraint,
                        const Catalog& catalog) {
  const Version typed =
      constraint.range.from().value_or(constraint.range.below().value_or(Version()));
  std::vector<Version> known = known_versions(catalog, component);
  const std::string cause = fmt::format("the catalog has releases from {} to {}",
                                        known.back().line().text(), known.front().line().text());
  // Of equally near spellings, the one closest in number comes first.
  std::ranges::stable_sort(known, {}, [&](const Version& version) {
    return std::pair(std::abs(version.part(0) - typed.part(0)),
                     std::abs(version.part(1) - typed.part(1)));
  });
  Strings spellings;
  for (const Version& version : known) add_once(spellings, version.line().text());
  return {
      .code = "unknown-version",
      .summary = fmt::format("{}: there is no {} {}", constraint.place, display_name(component),
                             constraint.range.text()),
      .cause = cause,
      .remedy = fmt::format("did you mean `{}: {}`? A newer release can be added with `--catalog`",
                            component, nearest_spelling(typed.line().text(), spellings))};
}

}  // namespace gpusetup
