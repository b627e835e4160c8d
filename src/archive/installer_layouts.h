// Where the members of NVIDIA's installers go: to `toolkit/<package>/` or `samples/`. Nothing is
// returned for what is left out, such as the driver.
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

/// Whether a path that one of those has given belongs to nvvp or Nsight.
[[nodiscard]] bool is_of_profiler(const std::string& placed);

}  // namespace gpusetup
