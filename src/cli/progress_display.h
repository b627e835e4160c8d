#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>

#include "base/progress.h"

namespace gpusetup {

/// Bars with speed and time left on a terminal; plain lines, now and then, in a log.
class ProgressDisplay final : public Progress {
 public:
  using Clock = std::chrono::steady_clock;

  struct Output {
    std::function<void(const std::string&)> write;
    std::optional<int> columns;  ///< Nothing if it is not a terminal.
    std::function<Clock::time_point()> now = Clock::now;
  };
  explicit ProgressDisplay(Output output) : output_(std::move(output)), drawn_at_(output_.now()) {}

  void say(const std::string& line) override;
  void log(const std::string& line) override;
  void advance(const std::string& label, std::uint64_t done,
               std::optional<std::uint64_t> total) override;
  void end(const std::string& label) override;

 private:
  struct Task {
    Clock::time_point started;
    std::uint64_t first =
        0;  ///< What a resumed download already had, which is no part of its speed.
    std::uint64_t done = 0;
    std::optional<std::uint64_t> total;
  };

  [[nodiscard]] std::string figures(const Task& task) const;
  [[nodiscard]] std::string bar_line(const std::string& label, const Task& task, int columns) const;
  /// Prints `text` permanently above the bars, and draws the bars again.
  void redraw(const std::string& text);

  Output output_;
  std::mutex mutex_;
  std::map<std::string, Task> tasks_;
  Clock::time_point drawn_at_;
  std::size_t bars_on_screen_ = 0;
};

}  // namespace gpusetup
