#pragma once

#include "resolve/resolver.h"

namespace gpusetup {

/// The releases that a recipe allows on a system, each list in order of preference.
struct Candidates {
  std::vector<const FrameworkBuild*> builds;  ///< Those of one release stay together.
  std::vector<const CudaRelease*> cuda;
  std::vector<const CudnnRelease*> cudnn;
  std::vector<const PythonRelease*> pythons;
};

[[nodiscard]] Candidates find_candidates(const Recipe& recipe, const Machine& machine,
                                         const Catalog& catalog, const Preferences& preferences);

/// Why the recipe's framework has no candidate.
[[nodiscard]] Finding explain_no_build(const Recipe& recipe, const Machine& machine,
                                       const Catalog& catalog);

}  // namespace gpusetup
