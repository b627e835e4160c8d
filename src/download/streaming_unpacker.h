#pragma once

#include <condition_variable>
#include <future>
#include <mutex>

#include "base/files.h"

namespace gpusetup {

/// Does some work with a download, on a thread of its own, while the file is still growing. The
/// bytes are unverified until then, so the work counts only if `wait` says so.
class StreamingUnpacker {
 public:
  using Work = std::function<void(const ByteSource&)>;
  explicit StreamingUnpacker(Work work = {}) : work_(std::move(work)) {}
  StreamingUnpacker(const StreamingUnpacker&) = delete;
  StreamingUnpacker& operator=(const StreamingUnpacker&) = delete;
  ~StreamingUnpacker() { abandon(); }

  /// Begins the work afresh.
  void start(const fs::path& file);
  void grew_to(std::uint64_t size);
  /// The file is wrong, or is about to be replaced. Returns once it is closed.
  void abandon();
  /// The file is whole and right, and gets its final name.
  void move_verified(const fs::path& from, const fs::path& to);

  /// Whether the work has been done, without a fault, with the verified file.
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
