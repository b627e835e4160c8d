// Windows starts a program with one line of text, which the program takes apart again.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gpusetup::platform {

/// The line that the C library reads back as exactly these arguments.
[[nodiscard]] std::string command_line(const std::vector<std::string>& arguments);

[[nodiscard]] bool is_batch_file(const std::string& program);
/// The cmd.exe line that runs a batch file; nothing if cmd.exe would interpret an argument.
[[nodiscard]] std::optional<std::string> batch_command_line(
    const std::vector<std::string>& arguments);

}  // namespace gpusetup::platform
