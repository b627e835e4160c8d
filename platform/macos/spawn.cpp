#include "posix/spawn.h"

#include <crt_externs.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>

namespace gpusetup::platform {
namespace {

/// macOS has no pipe2, so no fork may come between making a pipe and marking it close-on-exec.
std::recursive_mutex forking;

[[noreturn]] void become_child(const Spawn& request, int report) {
  const int no_input = open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (setpgid(0, 0) == 0 && dup2(no_input, STDIN_FILENO) >= 0 &&
      dup2(request.output, STDOUT_FILENO) >= 0 && dup2(request.errors, STDERR_FILENO) >= 0 &&
      (*request.directory == '\0' || chdir(request.directory) == 0)) {
    execve(request.arguments[0], request.arguments, request.variables);
  }
  const int error = errno;
  _exit(write(report, &error, sizeof error) < 0 ? 126 : 127);
}

}  // namespace

bool open_pipe(std::array<int, 2>& ends) {
  const std::lock_guard lock(forking);
  return pipe(ends.data()) == 0 && fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 &&
         fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0;
}

// posix_spawn can change folder only from macOS 10.15, and CUDA ends with 10.13.
int spawn(const Spawn& request, pid_t& child) {
  const std::lock_guard lock(forking);
  std::array<int, 2> report{};
  if (!open_pipe(report)) return errno;
  child = fork();
  if (child == 0) become_child(request, report[1]);
  int error = child < 0 ? errno : 0;
  close(report[1]);
  // The pipe closes with nothing in it once the program has started.
  if (child > 0 && read(report[0], &error, sizeof error) > 0) waitpid(child, nullptr, 0);
  close(report[0]);
  return error;
}

char** own_variables() { return *_NSGetEnviron(); }

}  // namespace gpusetup::platform
