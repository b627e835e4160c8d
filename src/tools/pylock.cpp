#include "tools/pylock.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <sstream>

#include "base/collections.h"
#include "base/files.h"
#include "base/finding.h"
#include "base/text.h"
#include "base/url.h"

namespace gpusetup {
namespace {

Artifact read_file_entry(const toml::table& entry, const fs::path& folder) {
  Artifact file{.url = entry["url"].value_or("")};
  if (const auto path = entry["path"].value<std::string>()) {
    file.url = file_url((folder / *path).lexically_normal());
  }
  file.file_name = url_file_name(file.url);
  file.size = entry["size"].value<std::uint64_t>();
  for (const std::string algorithm : {"md5", "sha512", "sha256"}) {
    const std::string hex = entry["hashes"][algorithm].value_or("");
    file.digest = Digest::parse(fmt::format("{}:{}", algorithm, hex)).value_or(file.digest);
  }
  if (const auto path = local_path(file.url); path && !file.is_known()) {
    file.digest = hash_file(*path);
    file.size = fs::file_size(*path);
  }
  return file;
}

/// Ranks wheels as pip does: compiled over pure Python, and this Python's ABI over the stable ABI.
int rank(const Artifact& wheel) {
  if (wheel.file_name.ends_with("-any.whl")) return 1;
  return has(wheel.file_name, "-abi3-") || has(wheel.file_name, "-none-") ? 2 : 3;
}

/// The wheels, then any archive.
std::vector<const toml::table*> files_of(const toml::table& package) {
  std::vector<const toml::table*> entries;
  if (const toml::array* wheels = package["wheels"].as_array()) {
    for (const toml::node& entry : *wheels) entries.push_back(entry.as_table());
  }
  for (const char* kind : {"archive", "sdist"}) {
    if (package[kind].is_table()) entries.push_back(package[kind].as_table());
  }
  return entries;
}

Artifact read_package(const toml::table& package, const fs::path& folder, const Strings& hashes) {
  const auto merit = [&](const Artifact& file) {
    return std::pair(contains(hashes, file.digest.text()), is_wheel(file) ? rank(file) : 0);
  };
  Artifact best;
  for (const toml::table* entry : files_of(package)) {
    const Artifact file = read_file_entry(*entry, folder);
    if (best.url.empty() || merit(file) > merit(best)) best = file;
  }
  best.name = package["name"].value_or("");
  best.version = package["version"].value_or("");
  if (!best.is_known() || best.file_name.empty()) {
    fail(Exit::download,
         {.code = "no-digest",
          .summary = fmt::format("cannot pin the Python package `{}`", best.name),
          .cause = best.url.empty() ? "it is a repository or a folder, not a file"
                                    : fmt::format("no hash is published for {}", best.url),
          .remedy = best.url.empty() ? "name it under `packages` by its own address"
                                     : "use an index that gives hashes"});
  }
  return best;
}

}  // namespace

Solution read_pylock(const std::string& document, const fs::path& folder,
                     const std::map<std::string, Strings>& hashes) {
  Solution solution;
  const toml::table lock = toml::parse(document);
  const toml::array* packages = lock["packages"].as_array();
  if (packages == nullptr) return solution;
  for (const toml::node& node : *packages) {
    const auto& package = node.ref<toml::table>();
    const std::string name = package["name"].value_or("");
    if (const auto path = package["directory"]["path"].value<std::string>()) {
      solution.folders[(folder / *path).lexically_normal().string()] = name;
      continue;
    }
    solution.packages.push_back(read_package(package, folder, value_of(hashes, name)));
    for (const toml::table* entry : files_of(package)) {
      const auto time = (*entry)["upload-time"].value<toml::date_time>();
      if (!time) continue;
      const Date day = std::chrono::year(time->date.year) / time->date.month / time->date.day;
      Date& earliest = solution.released.try_emplace(name, day).first->second;
      earliest = std::min(earliest, day);
    }
  }
  return solution;
}

std::string pylock_of_versions(const std::vector<Artifact>& packages) {
  toml::array entries;
  for (const Artifact& package : packages) {
    if (package.version.empty()) continue;
    entries.push_back(toml::table{{"name", package.name}, {"version", package.version}});
  }
  std::ostringstream document;
  document << toml::table{
      {"lock-version", "1.0"}, {"created-by", "gpusetup"}, {"packages", std::move(entries)}};
  return document.str();
}

}  // namespace gpusetup
