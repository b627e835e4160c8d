#pragma once

#include <map>
#include <string_view>

namespace gpusetup {

/// The catalog, the ready recipes and the checks' sources, by their path in the repository.
/// The definition is written by cmake/embed.cmake.
[[nodiscard]] const std::map<std::string_view, std::string_view>& embedded_files();

}  // namespace gpusetup
