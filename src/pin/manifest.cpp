#include "pin/manifest.h"

#include "base/json.h"
#include "base/text.h"
#include "base/url.h"

namespace gpusetup {
namespace {

std::optional<Artifact> read_entry(const std::string& name, const Json& entry,
                                   const ManifestQuery& query) {
  const std::string platform =
      to_string(query.platform.os) + (query.platform.arch == Arch::aarch64 ? "-sbsa" : "-x86_64");
  if (!entry.is_object() || !entry.contains(platform)) return std::nullopt;
  Json file = entry.at(platform);
  if (!file.contains("relative_path")) {
    file = file.value("cuda" + std::to_string(query.cuda_major), Json::object());
  }
  const auto digest = Digest::parse(file.value("sha256", ""));
  const std::string url = join_url(query.base_url, file.value("relative_path", ""));
  if (!digest || url_file_name(url).empty()) return std::nullopt;
  const Json size = file.value("size", Json());  // NVIDIA writes it as text.
  return Artifact{.name = name,
                  .version = entry.value("version", ""),
                  .file_name = url_file_name(url),
                  .url = url,
                  .digest = *digest,
                  .size = parse_number(size.is_string() ? size.get<std::string>() : size.dump()),
                  .layout = Layout::rooted};
}

}  // namespace

std::optional<std::vector<Artifact>> read_manifest(const std::string& document,
                                                   const ManifestQuery& query) {
  try {
    const Json manifest = Json::parse(document);
    if (!manifest.is_object()) return std::nullopt;
    std::vector<Artifact> archives;
    for (const auto& [name, entry] : manifest.items()) {
      if (auto archive = read_entry(name, entry, query)) archives.push_back(std::move(*archive));
    }
    return archives;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace gpusetup
