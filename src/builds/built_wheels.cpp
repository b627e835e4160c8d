#include "builds/built_wheels.h"

#include "base/files.h"
#include "base/package_name.h"
#include "lock/lock_json.h"
#include "packages/source_tree.h"

namespace gpusetup {
namespace {

fs::path builds_file(const Generation& generation) {
  return generation.own_folder() / "builds.json";
}

}  // namespace

std::optional<BuiltWheel> BuiltWheels::read(const fs::path& file) const {
  std::optional<BuiltWheel> wheel;
  try {
    load_json(folder_ / file, formats::built_wheel,
              [&](const Json& json) { wheel = json.get<BuiltWheel>(); });
  } catch (const Failure&) {
    // The wheel is then built again.
  }
  return wheel;
}

std::optional<BuiltWheel> BuiltWheels::find(const std::string& key, const Lock& lock,
                                            const std::optional<Version>& glibc) const {
  std::vector<BuiltWheel> known = lock.built;
  if (const auto own = read(key + ".json")) known.push_back(*own);
  const auto found = std::ranges::find_if(known, [&](const BuiltWheel& wheel) {
    return wheel.key == key && (!glibc || wheel.glibc <= glibc) && is_usable(wheel);
  });
  return found == known.end() ? std::nullopt : std::optional(*found);
}

bool BuiltWheels::is_usable(const BuiltWheel& wheel) const {
  if (!wheel.file.is_known()) return false;
  const fs::path file = store_.file_of(wheel.file);
  if (fs::exists(file) && hash_file(file) != wheel.file.digest) fs::remove(file);
  return store_.can_have(wheel.file);
}

Artifact BuiltWheels::take_in(const fs::path& file) const {
  const std::string file_name = file.filename().string();
  Artifact wheel{.name = normalized_name(file_name.substr(0, file_name.find('-'))),
                 .file_name = file_name,
                 .digest = hash_file(file),
                 .size = fs::file_size(file)};
  const fs::path place = store_.file_of(wheel);
  fs::create_directories(place.parent_path());
  platform::remove_tree(place);
  move_to_any_disk(file, place);
  platform::sync_file(place);
  return wheel;
}

void BuiltWheels::add(const BuiltWheel& wheel) const {
  save_json(folder_ / (wheel.key + ".json"), formats::built_wheel, wheel);
}

void BuiltWheels::keep_only(const std::vector<Artifact>& wheels) const {
  for (const fs::path& file : list_folder(folder_)) {
    if (file.extension() != ".json" || !Digest::parse(file.stem().string())) continue;
    const auto wheel = read(file.filename());
    if (!wheel || std::ranges::count(wheels, wheel->file.digest, &Artifact::digest) == 0) {
      fs::remove(file);
    }
  }
}

std::vector<PackageBuild> load_builds(const Generation& generation) {
  std::vector<PackageBuild> builds;
  try {
    load_json(builds_file(generation), formats::generation_builds, [&](const Json& json) {
      for (const Json& item : json.at("builds")) {
        builds.push_back({item.at("source"), item.at("folder_digest"), item.at("in_place"),
                          optional_field<BuiltWheel>(item, "wheel"), item.at("targets")});
      }
    });
  } catch (const Failure&) {
    builds.clear();
  }
  return builds;
}

void save_builds(const Generation& generation, const std::vector<PackageBuild>& builds) {
  Json items = Json::array();
  for (const PackageBuild& build : builds) {
    items.push_back({{"source", build.source},
                     {"folder_digest", build.folder_digest},
                     {"in_place", build.in_place},
                     {"wheel", or_null(build.wheel)},
                     {"targets", build.targets}});
  }
  save_json(builds_file(generation), formats::generation_builds, {{"builds", items}});
}

std::string targets_text(const Lock& lock) {
  return lock.architectures.empty() ? "any" : join(lock.architectures);
}

bool builds_are_current(const Generation& generation, const Lock& lock) {
  return std::ranges::all_of(load_builds(generation), [&](const PackageBuild& build) {
    const auto folder = std::ranges::find(lock.folders, build.source, &LocalFolder::path);
    return (build.targets.empty() || build.targets == targets_text(lock)) &&
           (folder == lock.folders.end() ||
            SourceTree(folder->path).digest(folder->is_editable) == build.folder_digest);
  });
}

}  // namespace gpusetup
