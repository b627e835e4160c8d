#pragma once

#include "base/text.h"

namespace gpusetup {

/// The hidden command that the shells' completion scripts call.
inline constexpr std::string_view complete_command = "__complete";

/// The completions of the next word, one to a line. `:files` means that a path is valid too.
[[nodiscard]] std::string complete(const Strings& words_before);

}  // namespace gpusetup
