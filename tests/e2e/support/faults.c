// Preloaded into gpusetup, this makes its Nth file operation under one folder go wrong.
//   FAULT_ROOT  the folder
//   FAULT_KIND  ENOSPC (of those that need room), EACCES (that name a path), EIO (any), or KILL
//               (before any that changes something)
//   FAULT_AT    N, from 1; with FAULT_STAYS, every later one too
//   FAULT_LOG   a file that gets a line for each operation of that kind
//   FAULT_FREE  the bytes that the disk says are free
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

enum {
  reads = 0,
  by_path = 1,
  changes = 2,
  needs_room = 4,
  creates = by_path | changes | needs_room
};

static const char* root;
static const char* free_bytes;
static int wanted, error, stays, log_file = -1;
static long at;
static atomic_long count;

__attribute__((constructor)) static void read_settings(void) {
  const char* kind = getenv("FAULT_KIND") ? getenv("FAULT_KIND") : "EIO";
  if (strcmp(kind, "ENOSPC") == 0) wanted = needs_room, error = ENOSPC;
  if (strcmp(kind, "EACCES") == 0) wanted = by_path, error = EACCES;
  if (strcmp(kind, "EIO") == 0) error = EIO;
  if (strcmp(kind, "KILL") == 0) wanted = changes;
  at = getenv("FAULT_AT") ? atol(getenv("FAULT_AT")) : 0;
  stays = getenv("FAULT_STAYS") != NULL;
  free_bytes = getenv("FAULT_FREE");
  if (getenv("FAULT_LOG")) log_file = creat(getenv("FAULT_LOG"), 0644);
  root = getenv("FAULT_ROOT");
  unsetenv("LD_PRELOAD");  // Other programs have faults of their own.
}

static int fails(const char* name, const char* path, int traits) {
  if (root == NULL || strncmp(path, root, strlen(root)) != 0 || (traits & wanted) != wanted) {
    return 0;
  }
  const long number = ++count;
  if (log_file >= 0) dprintf(log_file, "%s %s\n", name, path + strlen(root));
  if (at == 0 || number < at || (number > at && !stays)) return 0;
  if (error == 0) raise(SIGKILL);
  errno = error;
  return 1;
}

static int fails_in(const char* name, int folder, const char* below, int traits) {
  if (below[0] == '/' || folder == AT_FDCWD) return fails(name, below, traits);
  char link[64];
  char path[2 * PATH_MAX] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", folder);
  if (REAL(readlink)(link, path, PATH_MAX) < 0) return 0;
  if (below[0] != 0) strncat(strcat(path, "/"), below, PATH_MAX - 2);
  return fails(name, path, traits);
}

#define WRAP(name, path, traits, parameters, arguments) \
  int name parameters { return fails(#name, path, traits) ? -1 : REAL(name) arguments; }

// clang-format off
WRAP(stat, path, by_path, (const char* path, struct stat* facts), (path, facts))
WRAP(lstat, path, by_path, (const char* path, struct stat* facts), (path, facts))
WRAP(mkdir, path, creates, (const char* path, mode_t mode), (path, mode))
WRAP(rename, to, creates, (const char* from, const char* to), (from, to))
WRAP(link, to, creates, (const char* from, const char* to), (from, to))
WRAP(symlink, to, creates, (const char* target, const char* to), (target, to))
WRAP(remove, path, by_path | changes, (const char* path), (path))
WRAP(utimes, path, by_path | changes, (const char* path, const struct timeval* dates), (path, dates))
WRAP(fchmodat, path, by_path | changes, (int folder, const char* path, mode_t mode, int flags),
     (folder, path, mode, flags))
// clang-format on

int unlinkat(int folder, const char* path, int flags) {
  return fails_in("unlink", folder, path, by_path | changes) ? -1
                                                             : REAL(unlinkat)(folder, path, flags);
}

ssize_t readlink(const char* path, char* target, size_t size) {
  return fails("readlink", path, by_path) ? -1 : REAL(readlink)(path, target, size);
}

static int open_in(int folder, const char* path, int flags, va_list more) {
  const mode_t mode = (flags & O_CREAT) ? va_arg(more, mode_t) : 0;
  if (fails_in("open", folder, path, (flags & O_CREAT) ? creates : by_path)) return -1;
  return REAL(openat)(folder, path, flags, mode);
}

int openat(int folder, const char* path, int flags, ...) {
  va_list more;
  va_start(more, flags);
  const int file = open_in(folder, path, flags, more);
  va_end(more);
  return file;
}

int open(const char* path, int flags, ...) {
  va_list more;
  va_start(more, flags);
  const int file = open_in(AT_FDCWD, path, flags, more);
  va_end(more);
  return file;
}

DIR* opendir(const char* path) {
  return fails("opendir", path, by_path) ? NULL : REAL(opendir)(path);
}

FILE* fopen(const char* path, const char* mode) {
  return fails("fopen", path, mode[0] == 'r' ? by_path : creates) ? NULL : REAL(fopen)(path, mode);
}

size_t fread(void* bytes, size_t size, size_t items, FILE* file) {
  if (!fails_in("read", fileno(file), "", reads)) return REAL(fread)(bytes, size, items, file);
  file->_flags |= _IO_ERR_SEEN;
  return 0;
}

// As a real disk does, it takes a part first.
size_t fwrite(const void* bytes, size_t size, size_t items, FILE* file) {
  const int failed = fails_in("write", fileno(file), "", changes | needs_room);
  const size_t written = REAL(fwrite)(bytes, size, failed ? items / 2 : items, file);
  if (failed) errno = error;
  return written;
}

int fclose(FILE* file) {
  const int was_written = (fcntl(fileno(file), F_GETFL) & O_ACCMODE) != O_RDONLY;
  const int failed = was_written && fails_in("close", fileno(file), "", changes | needs_room);
  if (failed) file->_IO_write_ptr = file->_IO_write_base;  // What was buffered is lost.
  const int result = REAL(fclose)(file);
  if (failed) errno = error;
  return failed ? EOF : result;
}

// No power is cut here, so thousands of runs need not wait for the disk.
int fsync(int file) { return -fails_in("fsync", file, "", changes | needs_room); }
int syncfs(int file) { return -fails_in("syncfs", file, "", changes | needs_room); }

int statvfs(const char* path, struct statvfs* facts) {
  const int result = REAL(statvfs)(path, facts);
  if (free_bytes != NULL) facts->f_bavail = facts->f_bfree = atol(free_bytes) / facts->f_frsize;
  return result;
}
