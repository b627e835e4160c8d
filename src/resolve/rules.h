// Each compatibility rule, once. A rule looks at two things and returns what it finds between
// them: an error if they cannot work together, a warning if they may not.
#pragma once

#include "base/finding.h"
#include "catalog/catalog.h"
#include "machine/machine.h"

namespace gpusetup {

/// How a CUDA release is used, which decides the rules that bind it.
enum class CudaUse {
  compiling,  ///< Its nvcc builds the user's code, which may hold PTX.
  libraries,  ///< Only its libraries run, under a framework.
};

[[nodiscard]] Findings judge(const CudaRelease& cuda, CudaUse use, const Machine& machine);
[[nodiscard]] Findings judge(const CudnnRelease& cudnn, const Machine& machine);
[[nodiscard]] Findings judge(const FrameworkBuild& build, const Machine& machine);

[[nodiscard]] Findings judge(const CudnnRelease& cudnn, const CudaRelease& cuda);
[[nodiscard]] Findings judge(const FrameworkBuild& build, const CudaRelease& cuda);
[[nodiscard]] Findings judge(const FrameworkBuild& build, const CudnnRelease& cudnn);
[[nodiscard]] Findings judge(const FrameworkBuild& build, const PythonRelease& python);

// The same relations as plain tests, for a search that has no use for the words.
[[nodiscard]] bool fit(const CudnnRelease& cudnn, const CudaRelease& cuda);
[[nodiscard]] bool fit(const FrameworkBuild& build, const CudaRelease& cuda);
[[nodiscard]] bool fit(const FrameworkBuild& build, const CudnnRelease& cudnn);
[[nodiscard]] bool fit(const FrameworkBuild& build, const PythonRelease& python);

/// "TensorFlow 2.0", or "PyTorch 2.8 (cu128)" where a release has several GPU builds.
[[nodiscard]] std::string title(const FrameworkBuild& build);

}  // namespace gpusetup
