#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "platform.h"
#include "posix/descriptor.h"

namespace gpusetup::platform {

FileLock::FileLock(const std::filesystem::path& file)
    : descriptor_(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644)) {
  if (descriptor_ < 0) throw_file_error("cannot open", file, errno);
}

FileLock::~FileLock() { close(descriptor_); }

bool FileLock::try_acquire() const { return flock(descriptor_, LOCK_EX | LOCK_NB) == 0; }

void FileLock::acquire() const {
  while (flock(descriptor_, LOCK_EX) != 0) {
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), "cannot lock");
  }
}

void share_new_files() { umask(S_IWGRP | S_IWOTH); }

void sync_file(const std::filesystem::path& path) { flush_with(fsync, path); }

std::optional<int> terminal_columns() {
  if (isatty(STDERR_FILENO) == 0) return std::nullopt;
  winsize size{};
  const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return known ? size.ws_col : 80;
}

}  // namespace gpusetup::platform
