#pragma once

#include "base/finding.h"
#include "machine/machine.h"
#include "resolve/stack.h"

namespace gpusetup {

// Each compatibility rule, once. A rule looks at two things and returns what it finds between
// them: an error if they cannot work together, a warning if they may not.

/// Applies every rule below to the members of the stack and to the machine.
[[nodiscard]] Findings judge(const Stack& stack, CudaUse use, const Machine& machine);

[[nodiscard]] Findings judge(const CudaRelease& cuda, CudaUse use, const Machine& machine);
[[nodiscard]] Findings judge(const Release& release, const Machine& machine);
/// Takes the machine because an older driver of the same CUDA major can run everything but PTX.
[[nodiscard]] Findings judge(const Release& release, const CudaRelease& cuda,
                             const Machine& machine);
[[nodiscard]] Findings judge(const Release& framework, const PythonRelease& python);
[[nodiscard]] Findings judge_library(const Release& framework, const Release& library);
/// An error for each of Python, CUDA and the libraries on which two frameworks cannot agree.
[[nodiscard]] Findings judge_frameworks(const Release& first, const Release& second);
/// A library's rows are minor lines, so this compares the patch that the user has asked for.
[[nodiscard]] Findings judge_patch(const Release& framework, const std::string& library,
                                   const VersionRange& asked);

// The same rules as yes-or-no tests, for the search, which needs no messages.
[[nodiscard]] bool is_for(const Release& release, const Machine& machine);
[[nodiscard]] bool fit(const Release& release, const CudaRelease& cuda);
[[nodiscard]] bool fit(const Release& framework, const Release& library);
[[nodiscard]] bool fit(const Release& framework, const PythonRelease& python);

}  // namespace gpusetup
