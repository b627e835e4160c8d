#include <fcntl.h>
#include <io.h>

#include <exception>
#include <thread>
#include <vector>

#include "platform_files.h"
#include "win/win32.h"

#include <sddl.h>  // After windows.h.

namespace gpusetup::platform {

namespace fs = std::filesystem;

namespace {

// A FILETIME counts tenths of a microsecond from 1601.
constexpr std::int64_t ticks_a_second = 10'000'000;
constexpr std::int64_t seconds_before_1970 = 11'644'473'600;

[[noreturn]] void throw_file_error(const char* action, const fs::path& path,
                                   DWORD error = GetLastError()) {
  throw fs::filesystem_error(action, path, to_error_code(error));
}

/// Opens a file, a folder or a link itself, without locking other programs out.
Handle open_entry(const fs::path& path, DWORD access) {
  return own(CreateFileW(
      path.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
      OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT, nullptr));
}

/// Clears a file's read-only attribute until destroyed. All the file's hard links share the
/// attribute, so it is restored through the handle, even if this name has been deleted.
class Writable {
 public:
  explicit Writable(const fs::path& path) : attributes_(GetFileAttributesW(path.c_str())) {
    if (attributes_ == INVALID_FILE_ATTRIBUTES || (attributes_ & FILE_ATTRIBUTE_READONLY) == 0) {
      return;
    }
    SetFileAttributesW(path.c_str(), FILE_ATTRIBUTE_NORMAL);
    file_ = open_entry(path, FILE_WRITE_ATTRIBUTES);
  }
  Writable(const Writable&) = delete;
  Writable& operator=(const Writable&) = delete;
  ~Writable() {
    FILE_BASIC_INFO info{};
    info.FileAttributes = attributes_;
    if (file_) SetFileInformationByHandle(file_.get(), FileBasicInfo, &info, sizeof info);
  }

 private:
  DWORD attributes_;
  Handle file_;
};

/// Retries, since a virus scanner or the indexer holds a new file briefly. Returns the error, or 0.
template <typename Attempt>
DWORD with_patience(Attempt attempt) {
  DWORD error = attempt();
  for (int wait = 10; wait < 500; wait *= 2) {
    if (error != ERROR_SHARING_VIOLATION && error != ERROR_ACCESS_DENIED &&
        error != ERROR_DIR_NOT_EMPTY) {
      break;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(wait));
    error = attempt();
  }
  return error;
}

DWORD delete_entry(const fs::path& path) {
  const Handle entry = open_entry(path, DELETE);
  if (!entry) return GetLastError();
  const Writable writable(path);
  FILE_DISPOSITION_INFO disposition{TRUE};
  if (SetFileInformationByHandle(entry.get(), FileDispositionInfo, &disposition,
                                 sizeof disposition) != 0) {
    return 0;
  }
  // The right to delete was granted above, so this is a program or a DLL that is running.
  const DWORD error = GetLastError();
  return error == ERROR_ACCESS_DENIED ? ERROR_USER_MAPPED_FILE : error;
}

bool is_plain_folder(DWORD attributes) {
  return (attributes & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT)) ==
         FILE_ATTRIBUTE_DIRECTORY;
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  return {fs::directory_iterator(folder), fs::directory_iterator()};
}

void remove_all_that_can_be(const fs::path& path, std::exception_ptr& first_fault) {
  const DWORD attributes = GetFileAttributesW(path.c_str());
  if (attributes == INVALID_FILE_ATTRIBUTES) return;
  if (is_plain_folder(attributes)) {
    for (const fs::path& entry : entries_of(path)) remove_all_that_can_be(entry, first_fault);
  }
  const auto attempt = [&] { return delete_entry(path); };
  const DWORD error = first_fault ? attempt() : with_patience(attempt);
  if (error != 0 && !first_fault) {
    first_fault =
        std::make_exception_ptr(fs::filesystem_error("cannot delete", path, to_error_code(error)));
  }
}

bool lock(std::FILE* file, DWORD flags) {
  OVERLAPPED start{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the C library gives the handle as a number.
  const auto handle = reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(file)));
  return LockFileEx(handle, flags, 0, 1, 0, &start) != 0;
}

}  // namespace

std::FILE* open_file(const fs::path& file, const char* mode) {
  std::FILE* opened = _wfopen(file.c_str(), (widen(mode) + L"N").c_str());
  if (opened == nullptr && GetLastError() == ERROR_SHARING_VIOLATION) errno = EBUSY;
  return opened;
}

std::int64_t seek(std::FILE* file, std::int64_t offset, int from) {
  std::clearerr(file);  // MinGW's seek leaves the end-of-file flag set.
  return _fseeki64(file, offset, from) == 0 ? _ftelli64(file) : -1;
}

std::FILE* standard_input() {
  (void)_setmode(_fileno(stdin), _O_BINARY);
  return stdin;
}

std::optional<FileFacts> file_facts(const fs::path& file) {
  const Handle entry = open_entry(file, FILE_READ_ATTRIBUTES);
  BY_HANDLE_FILE_INFORMATION info{};
  if (!entry || GetFileInformationByHandle(entry.get(), &info) == 0 ||
      (info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0) {
    return std::nullopt;
  }
  const auto whole = [](std::int64_t high, DWORD low) { return high << 32 | low; };
  const std::int64_t ticks =
      whole(info.ftLastWriteTime.dwHighDateTime, info.ftLastWriteTime.dwLowDateTime);
  return FileFacts{
      .size = static_cast<std::uint64_t>(whole(info.nFileSizeHigh, info.nFileSizeLow)),
      .modified = std::chrono::sys_seconds(
          std::chrono::seconds(ticks / ticks_a_second - seconds_before_1970)),
      .links = info.nNumberOfLinks,
      .changed = std::chrono::nanoseconds((ticks - seconds_before_1970 * ticks_a_second) * 100)};
}

void set_modified(const fs::path& file, std::chrono::sys_seconds time) {
  const Handle entry = open_entry(file, FILE_WRITE_ATTRIBUTES);
  FILE_BASIC_INFO info{};
  info.LastWriteTime.QuadPart =
      (time.time_since_epoch().count() + seconds_before_1970) * ticks_a_second;
  if (!entry || SetFileInformationByHandle(entry.get(), FileBasicInfo, &info, sizeof info) == 0) {
    throw_file_error("cannot date", file);
  }
}

void remove_tree(const fs::path& path) {
  std::exception_ptr first_fault;
  remove_all_that_can_be(path, first_fault);
  if (first_fault) std::rethrow_exception(first_fault);
}

void move(const fs::path& from, const fs::path& to) {
  const DWORD attributes = GetFileAttributesW(to.c_str());
  if (attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_READONLY) != 0) {
    SetFileAttributesW(to.c_str(), FILE_ATTRIBUTE_NORMAL);
  }
  DWORD error = with_patience([&]() -> DWORD {
    const DWORD flags = MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH;
    return MoveFileExW(from.c_str(), to.c_str(), flags) != 0 ? 0 : GetLastError();
  });
  // Windows says "access denied" both for a target that is in use and for a lack of permission.
  if (error == ERROR_ACCESS_DENIED && !open_entry(to, DELETE | GENERIC_WRITE) &&
      GetLastError() == ERROR_SHARING_VIOLATION) {
    error = ERROR_SHARING_VIOLATION;
  }
  if (error != 0) throw_file_error("cannot replace", to, error);
}

bool create_new_file(const fs::path& file) {
  const Handle created = own(CreateFileW(file.c_str(), GENERIC_WRITE, 0, nullptr, CREATE_NEW,
                                         FILE_ATTRIBUTE_NORMAL, nullptr));
  if (!created && GetLastError() == ERROR_FILE_EXISTS) return false;
  if (!created) throw_file_error("cannot create", file);
  return true;
}

void create_private_folder(const fs::path& folder) {
  SECURITY_ATTRIBUTES security{sizeof security, nullptr, FALSE};
  // Nothing inherited; all rights to the owner, the system and administrators.
  const wchar_t* rights = L"D:P(A;OICI;FA;;;OW)(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)";
  const bool created = ConvertStringSecurityDescriptorToSecurityDescriptorW(
                           rights, SDDL_REVISION_1, &security.lpSecurityDescriptor, nullptr) != 0 &&
                       CreateDirectoryW(folder.c_str(), &security) != 0;
  const DWORD error = GetLastError();
  LocalFree(security.lpSecurityDescriptor);
  if (!created) throw_file_error("cannot create", folder, error);
}

void copy_owner(const fs::path& /*from*/, const fs::path& /*to*/) {}

bool is_same_disk(const fs::path& left, const fs::path& right) {
  const auto read = [](const fs::path& path, BY_HANDLE_FILE_INFORMATION& info) {
    const Handle entry = own(CreateFileW(path.c_str(), 0, 0, nullptr, OPEN_EXISTING,
                                         FILE_FLAG_BACKUP_SEMANTICS, nullptr));
    return entry && GetFileInformationByHandle(entry.get(), &info) != 0;
  };
  BY_HANDLE_FILE_INFORMATION first{};
  BY_HANDLE_FILE_INFORMATION second{};
  return !read(left, first) || !read(right, second) ||
         first.dwVolumeSerialNumber == second.dwVolumeSerialNumber;
}

bool is_standard_output(const fs::path& /*path*/) { return false; }

bool can_write(const fs::path& folder) {
  return open_entry(folder, FILE_ADD_SUBDIRECTORY) != nullptr;
}

fs::path short_path(const fs::path& path) {
  std::wstring text(GetShortPathNameW(path.c_str(), nullptr, 0), L'\0');
  text.resize(GetShortPathNameW(path.c_str(), text.data(), static_cast<DWORD>(text.size())));
  return text.empty() ? path : fs::path(text);
}

void share_new_files() {}  // New files inherit their folder's permissions.

void start_flush(std::FILE* /*file*/) {}

std::size_t write_uncached(std::FILE* /*file*/, std::string_view /*bytes*/) { return 0; }

void sync_file(const fs::path& path) {
  // NTFS journals a folder's entries, and `move` waits for the journal.
  if (fs::is_directory(path)) return;
  const Writable writable(path);
  const Handle file = open_entry(path, GENERIC_WRITE);
  // A loaded DLL cannot be opened for writing, but was flushed for the stack that is using it.
  if (!file && GetLastError() == ERROR_SHARING_VIOLATION) return;
  if (!file || FlushFileBuffers(file.get()) == 0) throw_file_error("cannot flush", path);
}

// Flushes file by file, because only an administrator may flush a whole volume.
void sync_tree(const fs::path& folder) {
  for (const fs::path& entry : entries_of(folder)) {
    const DWORD attributes = GetFileAttributesW(entry.c_str());
    if (is_plain_folder(attributes)) {
      sync_tree(entry);
    } else if ((attributes & FILE_ATTRIBUTE_REPARSE_POINT) == 0) {
      sync_file(entry);
    }
  }
}

// The file stays open until this process ends, and `become` waits for its program before that.
void hold_shared_lock(const fs::path& file) {
  std::FILE* opened = open_file(file, "rb");
  if (opened == nullptr) opened = open_file(file, "ab");
  if (opened != nullptr) lock(opened, LOCKFILE_FAIL_IMMEDIATELY);
}

bool is_locked(const fs::path& file) { return fs::exists(file) && !FileLock(file).try_acquire(); }

FileLock::FileLock(const fs::path& file) : file_(open_file(file, "ab")) {
  if (file_ == nullptr) throw_file_error("cannot open", file);
}

FileLock::~FileLock() { (void)std::fclose(file_); }

bool FileLock::try_acquire() const {
  return lock(file_, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY);
}

void FileLock::acquire() const {
  if (!lock(file_, LOCKFILE_EXCLUSIVE_LOCK)) {
    throw std::system_error(to_error_code(GetLastError()), "cannot lock");
  }
}

}  // namespace gpusetup::platform
