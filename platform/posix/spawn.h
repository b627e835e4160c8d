// The calls for starting a program that POSIX leaves to each system.
#pragma once

#include <sys/types.h>

#include <array>

namespace gpusetup::platform {

/// Opens a pipe whose ends no child inherits. Returns false, with errno set, if it fails.
[[nodiscard]] bool open_pipe(std::array<int, 2>& ends);

struct Spawn {
  char* const* arguments;
  char* const* variables;
  const char* directory;  ///< Empty for the current one.
  int output;
  int errors;
};
/// Starts the program with no input, as the leader of a new process group. Returns 0 or an errno.
[[nodiscard]] int spawn(const Spawn& request, pid_t& child);

[[nodiscard]] char** own_variables();

}  // namespace gpusetup::platform
