#pragma once

#include "resolve/resolver.h"

namespace gpusetup {

/// The cards and drivers that a stack runs on, in words; empty if it has no CUDA.
[[nodiscard]] std::string describe_what_it_suits(const Stack& stack, Os driver_os,
                                                 const Catalog& catalog);

}  // namespace gpusetup
