#pragma once

#include "draft/draft.h"
#include "tools/sources.h"

namespace gpusetup {

/// Asks the index about the recipe's own requirements, without their dependencies. That is quick,
/// and builds nothing.
class RequirementProbe {
 public:
  RequirementProbe(const StackRequest& request, Sources& sources)
      : request_(request), sources_(sources) {}

  /// The Pythons with which the recipe resolves: the resolver's own choice, then the closest.
  [[nodiscard]] std::vector<Version> possible_pythons(const Version& preferred) const;
  /// Of those, the ones that the requirements have files for, with the fewest source builds first.
  /// It stops at the first that needs none.
  [[nodiscard]] std::vector<Version> best_pythons(const std::vector<Version>& pythons);
  [[nodiscard]] bool has_files_for(const Version& python) {
    return ask(python, false).conflict.empty();
  }
  /// The earliest release that each of the project's versioned lines admits. Nothing if the index
  /// gives no dates.
  [[nodiscard]] std::optional<std::vector<DatedLine>> date_lines(
      const std::vector<Version>& pythons);
  /// Whether the release has a wheel for any Python before this one.
  [[nodiscard]] bool had_wheels(const Artifact& package, const Version& python);

 private:
  [[nodiscard]] Solution ask(const Version& python, bool for_dates);
  [[nodiscard]] bool suits_conda_pins(const Version& python);

  const StackRequest& request_;
  Sources& sources_;
};

/// Whether the request's installed stack has this minor version of Python.
[[nodiscard]] bool is_installed_python(const Version& python, const StackRequest& request);
/// The recipe with this Python, and the reason for it.
[[nodiscard]] Recipe with_python(Recipe recipe, const Version& python);

}  // namespace gpusetup
