#include "store/usage.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"

namespace gpusetup {
namespace {

bool uses(const platform::Process& process, const fs::path& folder) {
  const auto comparable = [](const std::string& path) {
    return (platform::is_windows() ? lower(path) : path) +
           static_cast<char>(fs::path::preferred_separator);
  };
  const std::string start = comparable(folder.string());
  return std::ranges::any_of(
      process.paths, [&](const std::string& path) { return comparable(path).starts_with(start); });
}

}  // namespace

std::string Usage::user_of(const Generation& generation) {
  constexpr std::size_t most_named = 3;
  if (!processes_) processes_ = platform::other_processes(stack_variable);
  const fs::path real_root = fs::weakly_canonical(generation.root);
  Strings users;
  for (const platform::Process& process : *processes_) {
    if (uses(process, generation.root) || uses(process, real_root)) {
      users.push_back(fmt::format("{} (process {})", process.name, process.id));
    }
  }
  if (users.size() > most_named) {
    const std::size_t more = users.size() - most_named;
    users.resize(most_named);
    return fmt::format("{} and {} more", join(users), more);
  }
  if (users.empty() && platform::is_locked(generation.use_file())) {
    return "a job that `gpusetup run` started";
  }
  return join(users);
}

}  // namespace gpusetup
