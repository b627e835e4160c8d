// The parts that conda-forge supplies as environments of their own, apart from Python.
#pragma once

#include "draft/draft.h"

namespace gpusetup {

/// Drafts the GCC for the lock's nvcc, with the tools and libraries that its samples and its Python
/// packages are built with. Reuses the installed compiler part if that still meets the request.
[[nodiscard]] Part draft_compiler(const StackRequest& request, const Stack& stack, const Lock& lock,
                                  const Lock& installed);
/// A GCC for a stack that has no nvcc.
[[nodiscard]] Part draft_plain_compiler(Arch arch);
[[nodiscard]] Part draft_java(const Catalog& catalog, const Part& toolkit);
[[nodiscard]] Part draft_opencl(const Recipe& recipe, Os os);

}  // namespace gpusetup
