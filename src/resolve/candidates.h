#pragma once

#include "resolve/resolver.h"

namespace gpusetup {

/// The releases that a recipe allows on a system, each list in order of preference.
struct Candidates {
  std::map<std::string, Releases> components;  ///< The builds of one release stay together.
  std::map<std::string, Releases> packages;    ///< By family.
  std::vector<const CudaRelease*> cuda;
  std::vector<const PythonRelease*> pythons;
};

[[nodiscard]] Candidates find_candidates(const Recipe& recipe, const Machine& machine,
                                         const Catalog& catalog, const Preferences& preferences);

/// Why one of the recipe's frameworks has no candidate.
[[nodiscard]] Finding explain_no_build(const std::string& framework, const Recipe& recipe,
                                       const Machine& machine, const Catalog& catalog);

}  // namespace gpusetup
