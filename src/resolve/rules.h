// Each compatibility rule, once. A rule looks at two things and returns what it finds between
// them: an error if they cannot work together, a warning if they may not.
#pragma once

#include "base/finding.h"
#include "machine/machine.h"
#include "resolve/stack.h"

namespace gpusetup {

/// Every rule below, on every pair that the stack and the machine make.
[[nodiscard]] Findings judge(const Stack& stack, CudaUse use, const Machine& machine);

[[nodiscard]] Findings judge(const CudaRelease& cuda, CudaUse use, const Machine& machine);
[[nodiscard]] Findings judge(const CudnnRelease& cudnn, const Machine& machine);
[[nodiscard]] Findings judge(const FrameworkBuild& build, const Machine& machine);

[[nodiscard]] Findings judge(const CudnnRelease& cudnn, const CudaRelease& cuda);
/// The machine matters here: PTX is the one thing that an older driver of the major cannot run.
[[nodiscard]] Findings judge(const FrameworkBuild& build, const CudaRelease& cuda,
                             const Machine& machine);
[[nodiscard]] Findings judge(const FrameworkBuild& build, const CudnnRelease& cudnn);
[[nodiscard]] Findings judge(const FrameworkBuild& build, const PythonRelease& python);

// The same relations as plain tests, for a search that has no use for the words.
[[nodiscard]] bool fit(const CudnnRelease& cudnn, const CudaRelease& cuda);
[[nodiscard]] bool fit(const FrameworkBuild& build, const CudaRelease& cuda);
[[nodiscard]] bool fit(const FrameworkBuild& build, const CudnnRelease& cudnn);
[[nodiscard]] bool fit(const FrameworkBuild& build, const PythonRelease& python);

}  // namespace gpusetup
