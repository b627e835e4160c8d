#include <unistd.h>

#include <fstream>

#include "platform.h"

namespace gpusetup::platform {
namespace {

namespace fs = std::filesystem;

/// A process may end, or be another user's, so whatever cannot be read is taken to be empty.
std::vector<std::string> pieces_of(const fs::path& file, char separator) {
  std::vector<std::string> pieces;
  std::ifstream input(file);
  for (std::string piece; std::getline(input, piece, separator);) pieces.push_back(piece);
  return pieces;
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code unreadable;
  for (fs::directory_iterator entry(folder, unreadable), end; !unreadable && entry != end;
       entry.increment(unreadable)) {
    entries.push_back(entry->path());
  }
  return entries;
}

std::set<std::string> paths_used_by(const fs::path& process, const std::string& variable) {
  std::set<std::string> paths;
  std::vector<fs::path> links = entries_of(process / "fd");
  links.insert(links.end(), {process / "exe", process / "cwd"});
  for (const fs::path& link : links) {
    std::error_code unreadable;
    paths.insert(fs::read_symlink(link, unreadable).string());
  }
  for (const std::string& line : pieces_of(process / "maps", '\n')) {
    if (const std::size_t path = line.find('/'); path != std::string::npos) {
      paths.insert(line.substr(path));
    }
  }
  const std::string prefix = variable + "=";
  for (const std::string& entry : pieces_of(process / "environ", '\0')) {
    if (entry.starts_with(prefix)) paths.insert(entry.substr(prefix.size()));
  }
  // Every user may read the arguments. The first two name the program, and any script that it runs.
  std::vector<std::string> arguments = pieces_of(process / "cmdline", '\0');
  arguments.resize(2);
  paths.insert(arguments.begin(), arguments.end());
  return paths;
}

}  // namespace

std::vector<Process> other_processes(const std::string& variable) {
  std::vector<Process> processes;
  for (const fs::path& folder : entries_of("/proc")) {
    const std::uint64_t id = std::strtoull(folder.filename().c_str(), nullptr, 10);
    if (id == 0 || id == static_cast<std::uint64_t>(getpid())) continue;
    const std::vector<std::string> name = pieces_of(folder / "comm", '\n');
    if (!name.empty()) processes.push_back({id, name.front(), paths_used_by(folder, variable)});
  }
  return processes;
}

}  // namespace gpusetup::platform
