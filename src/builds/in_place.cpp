#include "builds/in_place.h"

#include "base/files.h"
#include "base/json.h"
#include "base/url.h"
#include "builds/built_wheels.h"
#include "packages/source_tree.h"

namespace gpusetup {

std::map<fs::path, fs::path> in_place_files(const Generation& generation, const Lock& lock) {
  std::map<fs::path, fs::path> files;
  for (const PackageBuild& build : load_builds(generation)) {
    if (!build.wheel || build.in_place.empty() || !fs::is_directory(build.in_place)) continue;
    for (const InstalledPackage& package : list_packages(site_packages(lock, generation.root))) {
      const fs::path copies = package.metadata / in_place_folder;
      if (normalized_name(package.name) != build.wheel->file.name || !fs::is_directory(copies)) {
        continue;
      }
      for (const fs::directory_entry& entry : fs::recursive_directory_iterator(copies)) {
        if (!entry.is_regular_file()) continue;
        files[entry.path()] = build.in_place / entry.path().lexically_relative(copies);
      }
    }
  }
  return files;
}

bool restore_in_place_files(const Generation& generation, const Lock& lock) {
  bool has_written = false;
  for (const auto& [copy, place] : in_place_files(generation, lock)) {
    const bool is_right = fs::exists(place) && (!is_shared_library(place.filename().string()) ||
                                                crc64_of_file(place) == crc64_of_file(copy));
    if (is_right || !fs::is_directory(place.parent_path())) continue;
    // A running job may have the old file mapped, so it is replaced and not written to.
    const fs::path draft = place.string() + ".gpusetup-new";
    platform::remove_tree(draft);
    copy_writable(copy, draft);
    platform::move(draft, place);
    has_written = true;
  }
  return has_written;
}

void move_editable(const InstalledPackage& package, const fs::path& folder) {
  const std::string old_url =
      Json::parse(read_file(package.metadata / "direct_url.json")).at("url");
  const fs::path old_folder = local_path(old_url).value_or(folder);
  if (old_folder == folder) return;
  std::vector<RecordedFile> files = package.files();
  for (RecordedFile& file : files) {
    if (has(file.path, "/") && !file.path.ends_with("/direct_url.json")) continue;
    const fs::path place = package.place_of(file);
    const std::string text = replace_all(replace_all(read_file(place), old_url, file_url(folder)),
                                         old_folder.string(), folder.string());
    fs::remove(place);  // It is a link into the store.
    write_file(place, text);
    file.hash = hash_file(place).record_text();
    file.size = std::to_string(text.size());
  }
  package.save_files(files);
}

}  // namespace gpusetup
