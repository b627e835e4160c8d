#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <system_error>

#include "platform.h"

namespace gpusetup::platform {

namespace {

std::atomic<int> write_error = 0;

}  // namespace

void write(Stream stream, std::string_view text) {
  const int descriptor = stream == Stream::output ? STDOUT_FILENO : STDERR_FILENO;
  while (!text.empty()) {
    const ssize_t count = ::write(descriptor, text.data(), text.size());
    if (count >= 0) {
      text.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {  // A parent such as Node.js leaves its pipes non-blocking.
      pollfd stream_ready{descriptor, POLLOUT, 0};
      poll(&stream_ready, 1, -1);
    } else if (errno != EINTR) {
      write_error = errno;
      return;
    }
  }
}

std::string write_problem() {
  return write_error == 0 ? "" : std::generic_category().message(write_error);
}

bool can_prompt() { return isatty(STDIN_FILENO) != 0 && isatty(STDERR_FILENO) != 0; }

std::optional<int> terminal_columns(Stream stream) {
  const int descriptor = stream == Stream::output ? STDOUT_FILENO : STDERR_FILENO;
  if (isatty(descriptor) == 0) return std::nullopt;
  winsize size{};
  const bool known = ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return known ? size.ws_col : 80;
}

}  // namespace gpusetup::platform
