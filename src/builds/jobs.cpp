#include "builds/jobs.h"

#include <algorithm>

#include "base/files.h"

namespace gpusetup {
namespace {

/// The lowest limit of this process's control group and of those above it, in version 2 or 1.
std::uint64_t limit_of_control_groups(const Computer& computer) {
  std::uint64_t lowest = UINT64_MAX;
  for (const std::string& line : split(computer.text_of("/proc/self/cgroup"), "\n")) {
    const bool is_unified = line.starts_with("0::");
    if ((!is_unified && !has(line, ":memory:")) || !has(line, "/")) continue;
    const fs::path top = is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (fs::path group = line.substr(line.find('/') + 1);; group = group.parent_path()) {
      const std::string limit =
          computer.text_of(top / group / (is_unified ? "memory.max" : "memory.limit_in_bytes"));
      lowest = std::min(lowest, parse_number(trim(limit)).value_or(UINT64_MAX));
      if (!group.has_relative_path()) break;
    }
  }
  return lowest;
}

}  // namespace

std::uint64_t parallel_jobs(const Computer& computer, std::uint64_t processors,
                            std::uint64_t gigabytes_per_job) {
  std::uint64_t bytes = limit_of_control_groups(computer);
  for (const std::string& line : split(computer.text_of("/proc/meminfo"), "\n")) {
    const Strings words = split(line, " ");
    if (words.size() < 2 || words[0] != "MemAvailable:") continue;
    bytes = std::min(bytes, parse_number(words[1]).value_or(0) * 1024);
  }
  // Where the memory is not known, as on Windows, a few jobs are safe on any machine with a GPU.
  constexpr std::uint64_t assumed_gigabytes = 8;
  const std::uint64_t gigabytes = bytes == UINT64_MAX ? assumed_gigabytes : bytes >> 30;
  return std::clamp<std::uint64_t>(gigabytes / std::max<std::uint64_t>(gigabytes_per_job, 1), 1,
                                   processors);
}

}  // namespace gpusetup
