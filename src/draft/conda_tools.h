// The parts that conda-forge supplies as environments of their own, apart from Python.
#pragma once

#include "draft/draft.h"

namespace gpusetup {

/// Drafts GCC, with the tools and libraries that the lock's samples are built with. Reuses the
/// installed compiler part if that still meets the request.
[[nodiscard]] Part draft_compiler(const StackRequest& request, const CudaRelease& cuda,
                                  const Lock& lock, const Lock& installed);
[[nodiscard]] Part draft_java(const Catalog& catalog, const Part& toolkit);
[[nodiscard]] Part draft_opencl(const Recipe& recipe, Os os);

}  // namespace gpusetup
