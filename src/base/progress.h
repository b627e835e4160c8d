#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace gpusetup {

/// Where long work says how it is going. May be called from any thread. This base says nothing.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  virtual ~Progress() = default;

  virtual void say(const std::string& /*line*/) {}
  /// For what happens to every file: on a terminal it would push warnings off the screen.
  virtual void log(const std::string& /*line*/) {}
  /// Starts or updates the task with this label, whose work is measured in bytes.
  virtual void advance(const std::string& /*label*/, std::uint64_t /*done*/,
                       std::optional<std::uint64_t> /*total*/) {}
  virtual void end(const std::string& /*label*/) {}
};

/// One task's bar, taken down when this goes away.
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
