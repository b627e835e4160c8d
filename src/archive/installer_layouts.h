// These map a member of NVIDIA's installers to its path under `toolkit/<package>/` or `samples/`.
// They return nothing for a member that is left out, such as the driver.
#pragma once

#include <optional>
#include <string>

namespace gpusetup {

[[nodiscard]] std::optional<std::string> in_toolkit(const std::string& package,
                                                    const std::string& path);
/// From CUDA 10.1 a `.run` file holds its packages side by side in `builds/`.
[[nodiscard]] std::optional<std::string> from_builds(const std::string& path);
[[nodiscard]] std::optional<std::string> from_windows_installer(const std::string& path);
[[nodiscard]] std::optional<std::string> from_macos_installer(const std::string& path);

/// Whether a path that the functions above returned belongs to a profiler: nvvp or Nsight.
[[nodiscard]] bool is_of_profiler(const std::string& placed);

}  // namespace gpusetup
