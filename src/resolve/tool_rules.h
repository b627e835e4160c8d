// The rules that apply only to stacks that compile or profile.
#pragma once

#include "base/finding.h"
#include "machine/machine.h"
#include "resolve/stack.h"

namespace gpusetup {

/// Judges nvcc against GCC, glibc's headers, MSVC and Xcode. With the stack's compiler, the
/// machine's GCC and glibc are ignored, and MSVC and Xcode only warn, as the libraries still run.
[[nodiscard]] Findings judge_compilers(const CudaRelease& cuda, CudaUse use,
                                       const Machine& machine);

struct ProfilerUse {
  std::string name;
  std::optional<Version> java;  ///< The major version.
};

/// `cuda` is null if it is not known.
[[nodiscard]] Findings judge_profiler(const ProfilerUse& use, const CudaRelease* cuda,
                                      const Machine& machine, const Catalog& catalog);

struct ProfilerChoice {
  Strings usable;
  Findings warnings;  ///< For each profiler that is left out or limited, with an alternative.
};

/// The profilers in `asked` that come with this CUDA and work on the machine's cards. With
/// `anyway`, the cards rule out no profiler.
[[nodiscard]] ProfilerChoice choose_profilers(const Strings& asked, const CudaRelease& cuda,
                                              const Machine& machine, const Catalog& catalog,
                                              bool anyway);

}  // namespace gpusetup
