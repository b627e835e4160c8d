#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/text.h"
#include "platform.h"

namespace gpusetup {

/// The separator between folders in PATH and similar variables.
[[nodiscard]] inline const char* path_separator(Os os = platform::os()) {
  return os == Os::windows ? ";" : ":";
}
/// A path with the separators of `os`, which need not be the system that gpusetup runs on.
[[nodiscard]] inline std::string spelt_for(Os os, const std::filesystem::path& path) {
  return os == Os::windows ? replace_all(path.string(), "/", "\\") : path.string();
}

/// The name of a program's file: "nvcc.exe" on Windows.
[[nodiscard]] inline std::string program_file(const std::string& name, Os os = platform::os()) {
  return os == Os::windows ? name + ".exe" : name;
}

/// Looks a program up on the PATH of `environment`, unless its name is a path already.
[[nodiscard]] std::optional<std::filesystem::path> find_program(const std::string& name,
                                                                const Variables& environment);

/// As platform::run, and adds the command and the end of what it printed to the log.
[[nodiscard]] platform::Outcome run_logged(const platform::Command& command);

/// How a program failed, with the last lines it printed.
[[nodiscard]] std::string describe_failure(const platform::Outcome& outcome);

/// What the user can do about a failed program. A cause is named only if the program gave one.
[[nodiscard]] std::string remedy_for(const platform::Outcome& outcome);

}  // namespace gpusetup
