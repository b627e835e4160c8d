// What a stack needs so that CUDA code can be compiled in it.
#pragma once

#include "draft/draft.h"

namespace gpusetup {

/// The toolkit's components that the recipe's CUDA sources need, and that its wheels do not hold.
/// None if it has no such sources, or if `source` has no nvcc for the stack.
[[nodiscard]] Strings components_for_builds(const StackRequest& request, const Stack& stack,
                                            const std::string& source);

/// Fails with exit code 3 if something must be compiled for the GPU and `source` has no nvcc for
/// the stack. Returns warnings where the stack can do without.
[[nodiscard]] Findings judge_builds(const StackRequest& request, const Stack& stack,
                                    const Lock& lock, const std::string& source);

/// A stack that was chosen before gpusetup looked for CUDA sources stays as it is.
void leave_cuda_sources_out(Recipe& recipe);

}  // namespace gpusetup
