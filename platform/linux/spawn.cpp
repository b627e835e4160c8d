#include "posix/spawn.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

namespace gpusetup::platform {
namespace {

/// Other threads may have held any lock at the fork, so this makes only system calls.
[[noreturn]] void become_child(const Spawn& request, int report) {
  const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (setpgid(0, 0) == 0 && dup2(request.output, STDOUT_FILENO) >= 0 &&
      dup2(request.errors, STDERR_FILENO) >= 0 && dup2(nothing, STDIN_FILENO) >= 0 &&
      (*request.directory == '\0' || chdir(request.directory) == 0)) {
    execve(request.arguments[0], request.arguments, request.variables);
  }
  const int error = errno;
  [[maybe_unused]] const ssize_t written = write(report, &error, sizeof error);
  _exit(127);
}

}  // namespace

bool open_pipe(std::array<int, 2>& ends) { return pipe2(ends.data(), O_CLOEXEC) == 0; }

// Before glibc 2.29 posix_spawn cannot change the folder, and before 2.24 it hides a failed start.
int spawn(const Spawn& request, pid_t& child) {
  std::array<int, 2> report{};
  if (!open_pipe(report)) return errno;
  child = fork();
  if (child == 0) become_child(request, report[1]);
  int error = child < 0 ? errno : 0;
  close(report[1]);
  while (read(report[0], &error, sizeof error) < 0 && errno == EINTR) {
  }
  close(report[0]);
  if (child > 0 && error != 0) waitpid(child, nullptr, 0);
  return error;
}

char** own_variables() { return environ; }

}  // namespace gpusetup::platform
