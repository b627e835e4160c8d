#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

#include "platform.h"

namespace gpusetup::platform {

void write(Stream stream, std::string_view text) {
  std::FILE* file = stream == Stream::output ? stdout : stderr;
  (void)std::fwrite(text.data(), 1, text.size(), file);
  (void)std::fflush(file);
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
