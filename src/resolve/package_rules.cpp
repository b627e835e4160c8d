#include "resolve/package_rules.h"

#include <fmt/core.h>

#include "resolve/rules.h"

namespace gpusetup {
namespace {

/// Calls `report` with each component on which the package and the stack disagree, and with the
/// stack's versions of it.
template <typename Report>
void find_misfits(const Release& package, const Stack& stack, const Recipe& recipe, Report report) {
  for (const Release* framework : stack.frameworks) {
    if (!package.accepts(framework->component).overlaps(framework->versions)) {
      report(framework->component, framework->versions);
    }
  }
  if (stack.cuda == nullptr) return;
  if (!package.accepts("cuda").admits(stack.cuda->version)) {
    return report("cuda", VersionRange(stack.cuda->version.line()));
  }
  if (!package.depends_on("cudnn")) return;
  VersionRange cudnn = recipe.range("cudnn");
  for (const Releases* others : {&stack.frameworks, &stack.packages}) {
    for (const Release* other : *others) {
      if (other->component != package.component) {
        cudnn = cudnn.intersection(other->accepts("cudnn"));
      }
    }
  }
  if (!package.accepts("cudnn").overlaps(cudnn)) report("cudnn", cudnn);
}

}  // namespace

int count_misfits(const Release& package, const Stack& stack, const Recipe& recipe) {
  int misfits = 0;
  find_misfits(package, stack, recipe, [&](const std::string&, const VersionRange&) { ++misfits; });
  return misfits;
}

Findings judge_package(const Release& package, const Stack& stack, const Recipe& recipe,
                       const Machine& machine) {
  const VersionConstraint asked = value_of(recipe.package_constraints, package.component);
  const std::string name =
      asked.range.spans_lines() ? title(package) : package.package + " " + asked.range.text();
  Findings findings;
  find_misfits(package, stack, recipe, [&](const std::string& other, const VersionRange& given) {
    const bool is_framework = contains(framework_names(), other);
    findings.push_back({.code = fmt::format("package-{}", is_framework ? "framework" : other),
                        .summary = fmt::format("{}{}{} does not work with {} {}", asked.place,
                                               asked.place.empty() ? "" : ": ", name,
                                               display_name(other), given.text()),
                        .cause = fmt::format("it is built for {} {}", display_name(other),
                                             package.accepts(other).text()),
                        .remedy = "change one of the two"});
  });
  if (package.is_doubtful && findings.empty() && !stack.frameworks.empty()) {
    findings.push_back(
        {.code = "package-untested",
         .severity = Severity::warning,
         .summary = fmt::format("{} was not made for {}", name, title(stack.frameworks)),
         .cause = "it can be imported, and parts of it work",
         .remedy = "if the project fails in it, unpin it"});
  }
  if (stack.cuda != nullptr || !is_for(package, machine)) append(findings, judge(package, machine));
  return findings;
}

bool needs_own_cuda(const Release& package, const Catalog& catalog) {
  return package.depends_on("cuda") && catalog.packages.find(package.package)->framework.empty();
}

bool may_have_wheel(const std::string& package, const VersionRange& range, const Version& python,
                    const Catalog& catalog) {
  const auto rows = catalog.packages.dated(package, range);
  return rows.empty() || std::ranges::any_of(rows, [&](const DatedReleases* row) {
           return row->pythons.empty() || contains(row->pythons, python);
         });
}

}  // namespace gpusetup
