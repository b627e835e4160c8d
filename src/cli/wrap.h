#pragma once

#include <optional>
#include <string>

namespace gpusetup {

/// Breaks lines that are wider than a terminal, between words. A continued line is indented to its
/// label or column. Paths and text in backticks stay whole, so that they can be copied. With no
/// width, as for a pipe or a file, the text is unchanged.
[[nodiscard]] std::string wrapped(const std::string& text, std::optional<int> columns);

}  // namespace gpusetup
