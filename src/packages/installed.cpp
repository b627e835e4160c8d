#include "packages/installed.h"

#include <fmt/core.h>

#include "base/collections.h"
#include "base/files.h"
#include "environment/folders.h"

namespace gpusetup {

fs::path site_packages(const Lock& lock, const fs::path& root) {
  const auto python = Version::leading(value_of(lock[Part::python].versions, "python"));
  return python ? StackFolders{root}.python().site_packages(python->line().text()) : fs::path();
}

std::string normalized_name(std::string_view name) { return join(split(lower(name), "-_."), "-"); }

fs::path InstalledPackage::place_of(const RecordedFile& file) const {
  return (metadata.parent_path() / file.path).lexically_normal();
}

bool InstalledPackage::is_from_wheel() const {
  return metadata.extension() == ".dist-info" &&
         trim(try_read_file(metadata / "INSTALLER").value_or("")) != "conda";
}

// Of the three fields of this CSV file, only the first can hold a comma or a quote.
std::vector<RecordedFile> InstalledPackage::files() const {
  std::vector<RecordedFile> recorded;
  for (const std::string& line : split(try_read_file(record_file()).value_or(""), "\r\n")) {
    const std::size_t second = line.rfind(',');
    const std::size_t first = line.substr(0, second).rfind(',');
    if (first == std::string::npos) continue;
    std::string path = line.substr(0, first);
    if (path.size() > 1 && path.starts_with('"')) {
      path = replace_all(path.substr(1, path.size() - 2), "\"\"", "\"");
    }
    recorded.push_back({path, line.substr(first + 1, second - first - 1), line.substr(second + 1)});
  }
  return recorded;
}

void InstalledPackage::save_files(const std::vector<RecordedFile>& files) const {
  std::string text;
  for (const auto& [path, hash, size] : files) {
    const bool is_plain = path.find_first_of(",\"") == std::string::npos;
    text += fmt::format("{},{},{}\n", is_plain ? path : '"' + replace_all(path, "\"", "\"\"") + '"',
                        hash, size);
  }
  // By a rename, since the old file may be a hard link into a cache.
  const fs::path draft = metadata / "RECORD.gpusetup-new";
  write_file(draft, text);
  platform::move(draft, record_file());
}

std::vector<InstalledPackage> list_packages(const fs::path& site) {
  std::vector<InstalledPackage> packages;
  for (const fs::path& entry : list_folder(site)) {
    if (entry.extension() != ".dist-info" && entry.extension() != ".egg-info") continue;
    const Strings words = split(entry.stem().string(), "-");  // name-version[-py3.7]
    if (words.size() >= 2) {
      packages.push_back({replace_all(lower(words[0]), "_", "-"), words[1], entry});
    }
  }
  return packages;
}

Versions installed_packages(const Lock& lock, const fs::path& root) {
  Versions versions;
  for (const InstalledPackage& package : list_packages(site_packages(lock, root))) {
    versions[package.name] = package.version;
  }
  return versions;
}

}  // namespace gpusetup
