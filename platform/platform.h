// Every call into the operating system that the standard library does not cover. Decisions about
// an OS (which folder, which package) are made in src/, so that they can be tested anywhere.
#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gpusetup {

using Variables = std::map<std::string, std::string>;

namespace platform {

/// Sets the locale that archives need, and makes an interrupt stop child processes too.
void prepare_process();

[[nodiscard]] Variables environment();
[[nodiscard]] std::filesystem::path own_executable();

struct Host {
  std::string os;  ///< linux, windows or macos.
  std::string arch;
  std::string kernel;
  std::string glibc;  ///< Empty where the C library is another one.
};
[[nodiscard]] Host host();

struct Command {
  std::vector<std::string> arguments;  ///< The first is the program's path; PATH is not searched.
  Variables environment;
  std::filesystem::path directory;  ///< Empty for the current one.
  std::chrono::seconds time_limit = std::chrono::hours(1);
};

struct Outcome {
  enum class End { exited, crashed, timed_out, not_started };
  End end = End::not_started;
  int code = 0;  ///< The exit code, or the signal that ended it.
  std::string output;
  std::string errors;

  [[nodiscard]] bool succeeded() const { return end == End::exited && code == 0; }
};

/// Runs a program with no input. At the time limit it is killed, with everything it started.
/// Only the last 16 MiB of each stream are kept.
[[nodiscard]] Outcome run(const Command& command);

/// Becomes the program, which inherits the terminal. Returns only with the reason it could not.
[[nodiscard]] std::string become(const Command& command);

/// An exclusive lock that the system drops when the process ends, however it ends.
class FileLock {
 public:
  explicit FileLock(const std::filesystem::path& file);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  [[nodiscard]] bool try_acquire() const;
  void acquire() const;

 private:
  int descriptor_;
};

/// Makes what this process and its children create from now on readable by every user.
void share_new_files();

/// Waits until a file or a folder's entries are on the disk.
void sync_file(const std::filesystem::path& path);
/// Waits until everything under a folder is on the disk.
void sync_tree(const std::filesystem::path& folder);

/// The width of the terminal that standard error goes to, if it goes to one.
[[nodiscard]] std::optional<int> terminal_columns();

/// A shared library, found as any program would find it. It stays loaded until the process ends.
class Library {
 public:
  explicit Library(const std::string& name);

  /// Why loading failed; empty if it did not.
  [[nodiscard]] const std::string& problem() const { return problem_; }
  [[nodiscard]] std::filesystem::path file() const;

  template <typename Signature>
  [[nodiscard]] Signature* function(const char* name) const {
    return reinterpret_cast<Signature*>(symbol(name));
  }

 private:
  [[nodiscard]] void* symbol(const char* name) const;

  void* handle_;
  std::string problem_;
};

}  // namespace platform
}  // namespace gpusetup
