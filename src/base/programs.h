#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "platform.h"

namespace gpusetup {

/// Looks a program up on the PATH of `environment`, unless its name is a path already.
[[nodiscard]] std::optional<std::filesystem::path> find_program(const std::string& name,
                                                                const Variables& environment);

/// How a program failed, with the last lines it printed.
[[nodiscard]] std::string describe_failure(const platform::Outcome& outcome);

}  // namespace gpusetup
