#pragma once

#include "base/finding.h"
#include "catalog/catalog.h"
#include "machine/machine.h"
#include "recipe/wheel_name.h"
#include "wheel/cuda_needs.h"

namespace gpusetup {

/// Fails with exit code 3 if the wheel is for another system.
void check_wheel_platform(const WheelName& name, const Machine& machine);

/// Adds the wheel to the catalog as a build of its framework, so that the usual rules judge it.
/// Without `needs`, as for a wheel that is not downloaded yet, assumes the official build's needs.
/// Fails with exit code 3 if the wheel is for a CUDA that the catalog lacks.
[[nodiscard]] Findings add_custom_build(const WheelName& name,
                                        const std::optional<CudaNeeds>& needs, bool gpu_is_wanted,
                                        const Machine& machine, Catalog& catalog);

}  // namespace gpusetup
