#pragma once

#include "base/text.h"

namespace gpusetup {

/// The first argument of the call that the shells' scripts make.
inline constexpr std::string_view complete_command = "__complete";

/// What the next word can be, a line each. `:files` says that a path will do as well.
[[nodiscard]] std::string complete(const Strings& words_before);

}  // namespace gpusetup
