#pragma once

#include <cstdint>

#include "machine/computer.h"

namespace gpusetup {

/// What one run of nvcc on a file that includes PyTorch's headers takes, rounded up.
constexpr std::uint64_t usual_gigabytes_per_job = 3;

/// How many compilers can run at once: one for each processor, as far as the free memory allows,
/// in a container or a batch job too.
[[nodiscard]] std::uint64_t parallel_jobs(const Computer& computer, std::uint64_t processors,
                                          std::uint64_t gigabytes_per_job);

}  // namespace gpusetup
