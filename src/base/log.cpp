#include "base/log.h"

#include <fmt/chrono.h>

#include <chrono>
#include <mutex>

#include "base/files.h"
#include "base/text.h"
#include "base/url.h"

namespace gpusetup {
namespace {

constexpr std::size_t logs_kept = 20;

struct OpenLog {
  std::mutex mutex;
  fs::path path;
  std::optional<OutputFile> file;
  std::chrono::steady_clock::time_point opened;
};

OpenLog& current_log() {
  static OpenLog log;
  return log;
}

void delete_old_logs(const fs::path& folder) {
  std::vector<fs::path> logs = list_folder(folder);
  std::erase_if(logs, [](const fs::path& file) {
    const std::string name = file.filename().string();
    return !name.starts_with("apply-2") || !name.ends_with(".log");
  });
  for (std::size_t index = 0; index + logs_kept <= logs.size(); ++index) fs::remove(logs[index]);
}

}  // namespace

void open_log(const fs::path& folder) {
  using namespace std::chrono;
  const auto now = system_clock::now();
  const fs::path path = folder / fmt::format("apply-{:%Y%m%dT%H%M%S}.{:03}Z.log",
                                             fmt::gmtime(system_clock::to_time_t(now)),
                                             now.time_since_epoch() / milliseconds(1) % 1000);
  OpenLog& log = current_log();
  try {
    fs::create_directories(folder);
    delete_old_logs(folder);
    log.file.emplace(path);
    make_private(path);  // A package's build can print anything.
    log.path = path;
    log.opened = steady_clock::now();
  } catch (const fs::filesystem_error&) {
    // Go on without a log. If the fault matters, the install will meet it and report it.
  }
}

fs::path log_file() { return current_log().path; }

void add_to_log(const std::string& text) {
  OpenLog& log = current_log();
  const std::lock_guard lock(log.mutex);
  if (!log.file || trim(text).empty()) return;
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - log.opened;
  const std::string lines = without_credentials(std::string(trim(text)));
  try {
    log.file->write(fmt::format("{:8.3f}  {}\n", elapsed.count(),
                                replace_all(lines, "\n", "\n" + std::string(10, ' '))));
  } catch (const fs::filesystem_error&) {
    log.file.reset();
  }
}

}  // namespace gpusetup
