#include <libproc.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "platform.h"

namespace gpusetup::platform {

std::vector<Process> other_processes(const std::string& /*variable*/) {
  constexpr int started_meanwhile = 64;
  std::vector<pid_t> ids(
      static_cast<std::size_t>(proc_listallpids(nullptr, 0) + started_meanwhile));
  const int count = proc_listallpids(ids.data(), static_cast<int>(ids.size() * sizeof(pid_t)));
  ids.resize(static_cast<std::size_t>(std::max(count, 0)));
  std::vector<Process> processes;
  for (const pid_t id : ids) {
    std::array<char, PROC_PIDPATHINFO_MAXSIZE> path{};
    if (id == getpid() || proc_pidpath(id, path.data(), path.size()) <= 0) continue;
    const std::filesystem::path program = path.data();
    processes.push_back(
        {static_cast<std::uint64_t>(id), program.filename().string(), {program.string()}});
  }
  return processes;
}

}  // namespace gpusetup::platform
