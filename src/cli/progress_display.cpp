#include "cli/progress_display.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/log.h"
#include "base/text.h"
#include "base/url.h"
#include "cli/wrap.h"

namespace gpusetup {
namespace {

constexpr std::chrono::milliseconds terminal_interval{100};
constexpr std::chrono::seconds log_interval{10};

std::string format_duration(double seconds) {
  const long whole = std::lround(seconds);
  if (whole >= 3600) return fmt::format("{}h{:02}m", whole / 3600, whole % 3600 / 60);
  return whole >= 60 ? fmt::format("{}m{:02}s", whole / 60, whole % 60) : fmt::format("{}s", whole);
}

}  // namespace

std::string ProgressDisplay::figures(const Task& task) const {
  std::string text = format_size(task.done) + (task.total ? " of " + format_size(*task.total) : "");
  const double seconds = std::chrono::duration<double>(output_.now() - task.started).count();
  if (seconds <= 0 || task.done <= task.first) return text;
  const double speed = static_cast<double>(task.done - task.first) / seconds;
  text += fmt::format(", {}/s", format_size(static_cast<std::uint64_t>(speed)));
  if (task.total && *task.total >= task.done) {
    text += fmt::format(", {} left",
                        format_duration(static_cast<double>(*task.total - task.done) / speed));
  }
  return text;
}

std::string ProgressDisplay::bar_line(const std::string& label, const Task& task,
                                      int columns) const {
  constexpr int figures_width = 40;
  // A line that wraps would throw off the count of lines to erase.
  const int room = std::max(columns - figures_width - 5, 2);
  const int bar_width = std::min(room / 3, 30);
  const int label_width = std::min(room - bar_width, 48);
  const std::uint64_t total = std::max({task.total.value_or(0), task.done, std::uint64_t{1}});
  const std::size_t filled =
      task.total ? task.done * static_cast<std::size_t>(bar_width) / total : 0;
  const std::string line = fmt::format("{0:{1}.{1}} [{2:{3}}] {4}", label, label_width,
                                       std::string(filled, '='), bar_width, figures(task));
  return fmt::format("{:.{}}\n", line, std::max(columns - 1, 1));
}

void ProgressDisplay::redraw(const std::string& text) {
  std::string screen = bars_on_screen_ > 0 ? fmt::format("\r\x1b[{}A\x1b[J", bars_on_screen_) : "";
  screen += text;
  if (output_.columns) {
    for (const auto& [label, task] : tasks_) screen += bar_line(label, task, *output_.columns);
    bars_on_screen_ = tasks_.size();
  }
  if (!screen.empty()) output_.write(screen);
  drawn_at_ = output_.now();
}

void ProgressDisplay::say(const std::string& line) {
  add_to_log(line);
  const std::lock_guard lock(mutex_);
  redraw(wrapped(without_credentials(line), output_.columns) + "\n");
}

void ProgressDisplay::log(const std::string& line) {
  if (!output_.columns) return say(line);
  add_to_log(line);
}

void ProgressDisplay::advance(const std::string& label, std::uint64_t done,
                              std::optional<std::uint64_t> total) {
  const std::lock_guard lock(mutex_);
  const auto now = output_.now();
  Task& task = tasks_.try_emplace(label, Task{.started = now, .first = done}).first->second;
  task.done = done;
  task.total = total;
  if (output_.columns) {
    if (now - drawn_at_ >= terminal_interval) redraw("");
  } else if (now - std::max(drawn_at_, task.started) >= log_interval) {
    // A log gets one line for them all, about the task that has the most left to do.
    const auto& [name, largest] = *std::ranges::max_element(tasks_, {}, [](const auto& each) {
      const Task& running = each.second;
      return std::max(running.total.value_or(0), running.done) - running.done;
    });
    const std::string others =
        tasks_.size() > 1 ? fmt::format("; {} more under way", tasks_.size() - 1) : "";
    redraw(fmt::format("{}: {}{}\n", name, figures(largest), others));
  }
}

void ProgressDisplay::end(const std::string& label) {
  const std::lock_guard lock(mutex_);
  if (tasks_.erase(label) > 0 && bars_on_screen_ > 0) redraw("");
}

}  // namespace gpusetup
