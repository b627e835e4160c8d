#pragma once

#include <condition_variable>
#include <future>
#include <mutex>

#include "base/files.h"

namespace gpusetup {

/// Runs `work`, such as unpacking, on a thread of its own while the file is still downloading. The
/// bytes are not verified yet, so the result may be used only if `wait` returns true.
class StreamingUnpacker {
 public:
  using Work = std::function<void(const ByteSource&)>;
  explicit StreamingUnpacker(Work work = {}) : work_(std::move(work)) {}
  StreamingUnpacker(const StreamingUnpacker&) = delete;
  StreamingUnpacker& operator=(const StreamingUnpacker&) = delete;
  ~StreamingUnpacker() { abandon(); }

  /// Starts the work from the beginning of `file`, abandoning any earlier attempt.
  void start(const fs::path& file);
  void grew_to(std::uint64_t size);
  /// Stops the work, because the file is wrong or will be replaced. Returns once it is closed.
  void abandon();
  /// Gives the complete, verified file its final name, and lets the work finish reading it.
  void move_verified(const fs::path& from, const fs::path& to);

  /// Waits for the work, and returns whether it succeeded on the verified file.
  [[nodiscard]] bool wait();

 private:
  enum class State { abandoned, growing, verified };
  [[nodiscard]] std::string_view read();

  Work work_;
  std::future<void> done_;
  std::mutex mutex_;
  std::condition_variable changed_;
  State state_ = State::abandoned;
  fs::path file_;
  std::optional<InputFile> input_;
  std::uint64_t size_ = 0;
  std::uint64_t position_ = 0;
};

}  // namespace gpusetup
