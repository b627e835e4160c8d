// The requirements and limits that uv gets for a stack.
#pragma once

#include "draft/draft.h"
#include "tools/sources.h"

namespace gpusetup {

/// The recipe's own lists, with the versions that it would like to keep.
[[nodiscard]] WheelQuery query_of_lists(const StackRequest& request, const Proposal& proposal);
/// Adds the frameworks and the GPU packages, and leaves out what would overwrite their files.
void add_stack(const StackRequest& request, const Proposal& proposal, Sources& sources,
               WheelQuery& query);
/// Adds limits that make a working stack more likely. The recipe's own lines count for more.
void add_own_limits(const StackRequest& request, const Proposal& proposal, WheelQuery& query);
/// A framework from after the date pins NVIDIA's wheels of its own time. To say so at once saves a
/// solve for each of them.
void free_nvidias_wheels(const StackRequest& request, const Stack& stack, WheelQuery& query);

/// Constraints for NVIDIA's wheels. Without them, a framework that accepts a range would get the
/// index's newest CUDA and libraries, which may be too new for this driver or this GPU.
[[nodiscard]] Strings limits_on_cuda(const StackRequest& request, Stack stack, bool with_ptxas);
/// An NVIDIA wheel's possible names. Up to CUDA 12 they end in `-cuMAJOR`; from 13 most do not.
[[nodiscard]] Strings spellings(const std::string& wheel, const CudaRelease& cuda);

/// The Python packages that the recipe's conda packages have brought.
[[nodiscard]] std::vector<Artifact> conda_packages_of(const StackRequest& request,
                                                      const Lock& lock);

}  // namespace gpusetup
