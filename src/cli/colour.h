#pragma once

#include <string>

#include "platform.h"

namespace gpusetup {

/// The text, with the labels of findings and the results of checks in colour.
[[nodiscard]] std::string coloured(const std::string& text);

/// Writes text for a person: in colour on a terminal, unless NO_COLOR is set.
void show(platform::Stream stream, const std::string& text);

/// The terminal's width, if the stream goes to a terminal that understands escape sequences.
[[nodiscard]] std::optional<int> capable_terminal(platform::Stream stream);

}  // namespace gpusetup
