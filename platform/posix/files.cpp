#include <sys/file.h>
#include <sys/stat.h>
#include <sys/time.h>

#include <array>

#include "platform_files.h"
#include "posix/descriptor.h"

namespace gpusetup::platform {

namespace fs = std::filesystem;

std::FILE* open_file(const fs::path& file, const char* mode) {
  std::FILE* opened = std::fopen(file.c_str(), mode);
  if (opened != nullptr) fcntl(fileno(opened), F_SETFD, FD_CLOEXEC);
  return opened;
}

std::int64_t seek(std::FILE* file, std::int64_t offset, int from) {
  return fseeko(file, offset, from) == 0 ? ftello(file) : -1;
}

std::FILE* standard_input() { return stdin; }

std::optional<FileFacts> file_facts(const fs::path& file) {
  struct stat facts {};
  if (lstat(file.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode)) return std::nullopt;
  return FileFacts{.size = static_cast<std::uint64_t>(facts.st_size),
                   .modified = std::chrono::sys_seconds(std::chrono::seconds(facts.st_mtime)),
                   .links = facts.st_nlink};
}

void set_modified(const fs::path& file, std::chrono::sys_seconds time) {
  const timeval date{time.time_since_epoch().count(), 0};
  if (utimes(file.c_str(), std::array{date, date}.data()) != 0) {
    throw_file_error("cannot date", file, errno);
  }
}

void remove_tree(const fs::path& path) { fs::remove_all(path); }

void move(const fs::path& from, const fs::path& to) { fs::rename(from, to); }

void create_private_folder(const fs::path& folder) {
  if (mkdir(folder.c_str(), S_IRWXU) != 0) throw_file_error("cannot create", folder, errno);
}

bool can_write(const fs::path& folder) { return access(folder.c_str(), W_OK | X_OK) == 0; }

void share_new_files() { umask(S_IWGRP | S_IWOTH); }

void sync_file(const fs::path& path) { flush_with(fsync, path); }

FileLock::FileLock(const fs::path& file) : file_(open_file(file, "ab")) {
  if (file_ == nullptr) throw_file_error("cannot open", file, errno);
}

FileLock::~FileLock() { (void)std::fclose(file_); }

bool FileLock::try_acquire() const { return flock(fileno(file_), LOCK_EX | LOCK_NB) == 0; }

void FileLock::acquire() const {
  while (flock(fileno(file_), LOCK_EX) != 0) {
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), "cannot lock");
  }
}

}  // namespace gpusetup::platform
