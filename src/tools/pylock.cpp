#include "tools/pylock.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <sstream>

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

Artifact read_package(const toml::table& package, const fs::path& folder) {
  Artifact best;
  if (const toml::array* wheels = package["wheels"].as_array()) {
    for (const toml::node& entry : *wheels) {
      const Artifact wheel = read_file_entry(*entry.as_table(), folder);
      if (best.url.empty() || rank(wheel) > rank(best)) best = wheel;
    }
  }
  for (const char* kind : {"archive", "sdist"}) {
    const toml::table* entry = package[kind].as_table();
    if (best.url.empty() && entry != nullptr) best = read_file_entry(*entry, folder);
  }
  best.name = package["name"].value_or("");
  best.version = package["version"].value_or("");
  if (!best.is_known() || best.file_name.empty()) {
    fail(Exit::download,
         {.code = "no-digest",
          .summary = fmt::format("cannot pin the Python package `{}`", best.name),
          .cause = best.url.empty() ? "it is a repository or a folder, not a file"
                                    : fmt::format("no hash is published for {}", best.url),
          .remedy = "use an index that gives hashes, or `pip install` it inside the stack"});
  }
  return best;
}

}  // namespace

std::vector<Artifact> read_pylock(const std::string& document, const fs::path& folder) {
  std::vector<Artifact> files;
  const toml::table lock = toml::parse(document);
  if (const toml::array* packages = lock["packages"].as_array()) {
    for (const toml::node& package : *packages) {
      files.push_back(read_package(*package.as_table(), folder));
    }
  }
  return files;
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
