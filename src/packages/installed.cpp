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

std::string RecordedFile::line() const {
  const bool is_plain = path.find_first_of(",\"") == std::string::npos;
  return fmt::format("{},{},{}\n", is_plain ? path : '"' + replace_all(path, "\"", "\"\"") + '"',
                     hash, size);
}

fs::path InstalledPackage::place_of(const RecordedFile& file) const {
  return (metadata.parent_path() / file.path).lexically_normal();
}

std::string InstalledPackage::installer() const {
  return std::string(trim(try_read_file(metadata / "INSTALLER").value_or("")));
}

bool InstalledPackage::is_from_wheel() const {
  return metadata.extension() == ".dist-info" && installer() != "conda";
}

// Of the three fields of this CSV file, only the first can hold a comma or a quote.
std::vector<RecordedFile> InstalledPackage::files() const {
  std::vector<RecordedFile> recorded;
  for (const std::string& line :
       split(try_read_file(metadata / "installed-files.txt").value_or(""), "\r\n")) {
    recorded.push_back({(metadata.filename() / line).lexically_normal().generic_string()});
  }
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

std::set<std::string> InstalledPackage::top_level_names() const {
  std::set<std::string> names = {metadata.filename().string()};
  for (const RecordedFile& file : files()) {
    names.insert(file.path.substr(0, file.path.find_first_of("/\\")));
  }
  names.erase("..");
  names.erase("__pycache__");
  return names;
}

Strings InstalledPackage::header(const std::string& file, const std::string& key) const {
  const std::string text = replace_all(try_read_file(metadata / file).value_or(""), "\r", "");
  Strings values;
  for (const std::string& line : split(std::string_view(text).substr(0, text.find("\n\n")), "\n")) {
    if (lower(line).starts_with(lower(key) + ":")) {
      values.emplace_back(trim(line.substr(key.size() + 1)));
    }
  }
  return values;
}

Strings InstalledPackage::requirements() const {
  Strings names = header("METADATA", "Requires-Dist");
  append(names, split(try_read_file(metadata / "requires.txt").value_or(""), "\r\n"));
  for (std::string& each : names) each = package_of(each);
  return names;
}

void InstalledPackage::save_files(const std::vector<RecordedFile>& files) const {
  std::string text;
  for (const RecordedFile& file : files) text += file.line();
  // By a rename, since the old file may be a hard link into a cache.
  const fs::path draft = metadata / "RECORD.gpusetup-new";
  write_file(draft, text);
  platform::move(draft, record_file());
}

std::string nvidia_library_of(const std::string& package) {
  Strings words = split(normalized_name(package), "-");
  if (words.size() < 2 || words.front() != "nvidia") return "";
  if (words.back().starts_with("cu") && parse_number(words.back().substr(2))) words.pop_back();
  std::erase_if(words, [](const std::string& word) { return word == "nvidia" || word == "cuda"; });
  return join(words, "-");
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
