// Each function gives a hash of all that a group of checks depends on. It is the same for two
// generations that differ only in other things, so the later one need not run those checks.
#pragma once

#include <set>
#include <string>

#include "verify/verify.h"

namespace gpusetup {

[[nodiscard]] std::string inputs_of_files(const Lock& lock);
[[nodiscard]] std::string inputs_of_libraries(const StackUnderTest& tested,
                                              const CheckRunner& runner);
[[nodiscard]] std::string inputs_of_compiler(const StackUnderTest& tested,
                                             const CheckRunner& runner);
[[nodiscard]] std::string inputs_of_jit(const StackUnderTest& tested, const CheckRunner& runner);
[[nodiscard]] std::string inputs_of_opencl(const StackUnderTest& tested, const CheckRunner& runner);
/// For a check in Python that looks for these modules.
[[nodiscard]] std::string inputs_of_python(const StackUnderTest& tested, const CheckRunner& runner,
                                           const std::set<std::string>& imports);

}  // namespace gpusetup
