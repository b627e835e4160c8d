#include "lock/lock.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/collections.h"
#include "base/url.h"
#include "lock/lock_json.h"

namespace gpusetup {
namespace {

/// A toolkit's versions come after those that wheels bring, and so take their place.
constexpr std::array<std::pair<const char*, Part Lock::*>, 8> parts = {{
    {"wheels", &Lock::wheels},
    {"python", &Lock::python},
    {"toolkit", &Lock::toolkit},
    {"compiler", &Lock::compiler},
    {"java", &Lock::java},
    {"opencl", &Lock::opencl},
    {"samples", &Lock::samples},
    {"files", &Lock::files},
}};

}  // namespace

NLOHMANN_JSON_SERIALIZE_ENUM(Layout,
                             {{Layout::none, "none"},
                              {Layout::plain, "plain"},
                              {Layout::rooted, "rooted"},
                              {Layout::installer, "installer"},
                              {Layout::installer_with_profilers, "installer-with-profilers"}})

namespace {

Json part_json(const Part& part) {
  Json artifacts = Json::array();
  for (const Artifact& artifact : part.artifacts) {
    artifacts.push_back({{"name", artifact.name},
                         {"version", artifact.version},
                         {"file", artifact.file_name},
                         {"url", without_credentials(artifact.url)},
                         {"digest", artifact.digest.text()},
                         {"size", or_null(artifact.size)},
                         {"layout", artifact.layout},
                         {"into", artifact.into}});
  }
  return {{"request", part.request},
          {"versions", part.versions},
          {"provides", part.provides},
          {"gap", without_credentials(part.omission)},
          {"artifacts", artifacts}};
}

Layout read_layout(const Json& json) {
  const auto layout = json.get<Layout>();
  if (Json(layout) != json) {
    throw UnknownValue("layout", json.is_string() ? json.get<std::string>() : json.dump());
  }
  return layout;
}

Part read_part(const Json& json) {
  Part part{.request = json.at("request"),
            .versions = json.at("versions").get<Versions>(),
            .provides = json.at("provides").get<Strings>(),
            .omission = json.at("gap")};
  for (const Json& item : json.at("artifacts")) {
    part.artifacts.push_back(
        {.name = item.at("name"),
         .version = item.at("version"),
         .file_name = item.at("file"),
         .url = item.at("url"),
         .digest = Digest::parse(item.at("digest").get<std::string>()).value_or(Digest()),
         .size = optional_field<std::uint64_t>(item, "size"),
         .layout = read_layout(item.at("layout")),
         .into = item.at("into")});
  }
  return part;
}

Platform read_platform(const Json& json) {
  const auto os = os_named(json.at("os").get<std::string>());
  const auto arch = arch_named(json.at("arch").get<std::string>());
  if (!os) throw UnknownValue("system", json.at("os"));
  if (!arch) throw UnknownValue("processor", json.at("arch"));
  return {*os, *arch};
}

VersionRange read_range(const Json& json, const char* key) {
  return VersionRange::parse(json.value(key, "")).value_or(VersionRange());
}

/// What decides the files, variables and checks of a stack.
Json identity(const Lock& lock) {
  Json json = {lock.platform.text(),        lock.framework,           lock.framework_uses_gpu,
               lock.sample_names,           lock.samples_path,        lock.env,
               lock.visual_studio.bounds(), lock.windows_sdk.bounds()};
  for (const auto& [name, member] : parts) {
    json.push_back((lock.*member).provides);
    std::vector<Artifact> files = (lock.*member).artifacts;
    // A later archive wins over an earlier one, but solvers list packages in no fixed order.
    if (member != &Lock::toolkit && member != &Lock::files) {
      std::ranges::sort(files, {}, [](const Artifact& file) { return file.digest.hex; });
    }
    for (const Artifact& artifact : files) {
      json.push_back({artifact.digest.hex, artifact.layout, artifact.into});
    }
  }
  return json;
}

}  // namespace

bool Lock::is_pinned() const {
  return std::ranges::all_of(parts, [&](const auto& part) { return (this->*part.second).pinned; });
}

Versions Lock::versions() const {
  Versions all;
  for (const auto& [part, member] : parts) {
    for (const auto& [component, version] : (this->*member).versions) all[component] = version;
  }
  return all;
}

std::vector<Artifact> Lock::artifacts() const {
  std::vector<Artifact> all;
  for (const auto& [part, member] : parts) append(all, (this->*member).artifacts);
  return all;
}

bool Lock::provides(const std::string& component) const {
  return std::ranges::any_of(
      parts, [&](const auto& part) { return contains((this->*part.second).provides, component); });
}

std::vector<Version> targets_for(const Machine& machine, const std::vector<Version>& targets) {
  std::vector<Version> chosen;
  for (const Gpu& gpu : machine.known_gpus()) {
    if (!gpu.capability) continue;
    const auto newer = std::ranges::upper_bound(targets, *gpu.capability, std::less<>());
    if (newer != targets.begin()) add_once(chosen, *std::prev(newer));
  }
  std::ranges::sort(chosen, std::less<>());
  return chosen;
}

Strings architecture_numbers(const std::vector<Version>& targets) {
  Strings numbers;
  for (const Version& target : targets) numbers.push_back(replace_all(target.text(), ".", ""));
  return numbers;
}

bool same_stack(const Lock& left, const Lock& right) {
  return left.is_pinned() && right.is_pinned() && identity(left) == identity(right);
}

Json lock_json(const Lock& lock) {
  Json json = {{"name", lock.name},
               {"os", lock.platform.os},
               {"arch", lock.platform.arch},
               {"source", lock.source},
               {"framework", lock.framework},
               {"framework_uses_gpu", lock.framework_uses_gpu},
               {"sample_names", lock.sample_names},
               {"samples_path", lock.samples_path},
               {"env", lock.env},
               {"visual_studio", lock.visual_studio.bounds()},
               {"windows_sdk", lock.windows_sdk.bounds()},
               {"msvc", lock.msvc.bounds()},
               {"libraries", lock.libraries},
               {"targets", split(join(lock.targets), ",")},
               {"suits", lock.suits},
               {"parts", Json::object()}};
  for (const auto& [name, member] : parts) {
    if ((lock.*member).is_wanted()) json["parts"][name] = part_json(lock.*member);
  }
  return json;
}

std::vector<Part*> parts_of(Lock& lock) {
  std::vector<Part*> all;
  all.reserve(parts.size());
  for (const auto& [name, member] : parts) all.push_back(&(lock.*member));
  return all;
}

Lock read_lock(const Json& json) {
  using Texts = std::map<std::string, std::string>;
  Lock lock{.name = json.at("name"),
            .platform = read_platform(json),
            .source = json.at("source"),
            .framework = json.at("framework"),
            .framework_uses_gpu = json.at("framework_uses_gpu"),
            .sample_names = json.at("sample_names").get<Strings>(),
            .samples_path = json.at("samples_path"),
            .env = json.at("env").get<Texts>(),
            .visual_studio = read_range(json, "visual_studio"),
            .windows_sdk = read_range(json, "windows_sdk"),
            .libraries = json.at("libraries").get<Texts>(),
            .msvc = read_range(json, "msvc"),
            .suits = json.at("suits")};
  for (const std::string& target : json.at("targets").get<Strings>()) {
    lock.targets.push_back(Version::parse(target).value_or(Version()));
  }
  for (const auto& item : json.at("parts").items()) {
    const auto part =
        std::ranges::find_if(parts, [&](const auto& known) { return known.first == item.key(); });
    if (part == parts.end()) throw UnknownValue("part", item.key());
    lock.*part->second = read_part(item.value());
  }
  return lock;
}

void save_lock(const std::filesystem::path& file, const Lock& lock) {
  save_json(file, lock_json(lock));
}

void save_requests(const std::filesystem::path& file, const Lock& lock) {
  std::optional<Lock> saved = load_lock(file);
  if (!saved) return;
  bool changed = false;
  for (const auto& [name, member] : parts) {
    const std::string& request = (lock.*member).request;
    changed = std::exchange(((*saved).*member).request, request) != request || changed;
  }
  if (changed) save_lock(file, *saved);
}

std::optional<Lock> load_lock(const std::filesystem::path& file) {
  std::optional<Lock> lock;
  load_json(file, [&](const Json& json) { lock = read_lock(json); });
  return lock;
}

}  // namespace gpusetup
