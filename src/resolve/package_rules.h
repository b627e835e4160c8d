// The rules for GPU packages, such as torchvision or CuPy.
#pragma once

#include "resolve/resolver.h"

namespace gpusetup {

/// Judges the package against the machine, and against the stack's frameworks, CUDA and packages.
[[nodiscard]] Findings judge_package(const Release& package, const Stack& stack,
                                     const Recipe& recipe, const Machine& machine);
/// The same without the machine, as a number of errors, for the search.
[[nodiscard]] int count_misfits(const Release& package, const Stack& stack, const Recipe& recipe);

/// Whether the package needs a CUDA even if no framework does.
[[nodiscard]] bool needs_own_cuda(const Release& package, const Catalog& catalog);

/// False if the catalog knows that no release in the range has a wheel for this Python.
[[nodiscard]] bool may_have_wheel(const std::string& package, const VersionRange& range,
                                  const Version& python, const Catalog& catalog);

}  // namespace gpusetup
