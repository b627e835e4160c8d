#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace gpusetup {

/// Receives reports from long-running work, on any thread. This base class discards them.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  virtual ~Progress() = default;

  virtual void say(const std::string& /*line*/) {}
  /// For what a terminal has already shown as a progress bar.
  virtual void log(const std::string& /*line*/) {}
  /// Starts or updates the task with this label, whose work is measured in bytes.
  virtual void advance(const std::string& /*label*/, std::uint64_t /*done*/,
                       std::optional<std::uint64_t> /*total*/) {}
  virtual void end(const std::string& /*label*/) {}
};

/// One task's progress bar, which is removed when this object is destroyed.
class ProgressTask {
 public:
  ProgressTask(Progress& progress, std::string label)
      : progress_(progress), label_(std::move(label)) {}
  ProgressTask(const ProgressTask&) = delete;
  ProgressTask& operator=(const ProgressTask&) = delete;
  ~ProgressTask() { progress_.end(label_); }

  void advance(std::uint64_t done, std::optional<std::uint64_t> total) {
    progress_.advance(label_, done, total);
  }

 private:
  Progress& progress_;
  std::string label_;
};

}  // namespace gpusetup
