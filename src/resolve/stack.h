#pragma once

#include "catalog/catalog.h"

namespace gpusetup {

/// Releases in the catalog, which must outlive it. Null where the stack has no such part.
struct Stack {
  const FrameworkBuild* framework = nullptr;
  const CudaRelease* cuda = nullptr;
  const CudnnRelease* cudnn = nullptr;
  const PythonRelease* python = nullptr;

  [[nodiscard]] bool wheels_bring_cuda() const {
    return framework != nullptr && framework->brings_cuda;
  }
};

/// How a stack's CUDA is used, which decides the rules that bind it.
enum class CudaUse {
  libraries,       ///< Only its libraries run, under a framework.
  stack_compiler,  ///< Its nvcc is used, with the GCC that the stack brings.
  own_compiler,    ///< Its nvcc is used with the machine's own compiler.
};

[[nodiscard]] inline std::string title(const CudaRelease& cuda) {
  return "CUDA " + cuda.version.text();
}
[[nodiscard]] inline std::string title(const CudnnRelease& cudnn) {
  return "cuDNN " + cudnn.version.text();
}
/// "TensorFlow 2.0", or "PyTorch 2.8 (cu128)" where the build has a name of its own.
[[nodiscard]] inline std::string title(const FrameworkBuild& build) {
  const bool is_named = !build.build.starts_with("gpu") && build.build != "cpu";
  return display_name(build.framework) + " " + build.releases.text() +
         (is_named ? " (" + build.build + ")" : "");
}

}  // namespace gpusetup
