#include "verify/gpu_libraries.h"

#include "base/files.h"
#include "base/json.h"
#include "builds/in_place.h"
#include "packages/source_tree.h"

namespace gpusetup {
namespace {

std::string owner_of_package(const std::string& package, const Catalog& catalog) {
  const std::string name = normalized_name(package);
  std::string meaning = catalog.packages.spelling_of(name, "pip").meaning;
  if (contains(framework_names(), meaning)) return meaning;
  if (name.starts_with("jax-cuda")) return "jax";
  const std::string library = nvidia_library_of(name);
  return library.empty() ? name : library;
}

void add_python_packages(const StackUnderTest& tested, std::vector<StackLibrary>& libraries) {
  const auto in_place = in_place_files(tested.generation, tested.lock);
  for (const InstalledPackage& package :
       list_packages(site_packages(tested.lock, tested.generation.root))) {
    const bool is_users = value_of(tested.python_packages, package.name) != package.version;
    for (const RecordedFile& recorded : package.files()) {
      if (!is_shared_library(recorded.path)) continue;
      fs::path file = package.place_of(recorded);
      // An editable package loads the file in its own folder, which may have been built by hand.
      if (in_place.contains(file) && fs::exists(in_place.at(file))) file = in_place.at(file);
      if (!fs::is_regular_file(file)) continue;
      const bool is_untouched =
          looks_untouched(file, {.size = parse_number(recorded.size).value_or(0)});
      libraries.push_back(
          {owner_of_package(package.name, tested.catalog), file,
           is_untouched && !recorded.hash.empty() ? recorded.hash + recorded.size : "", is_users});
    }
  }
}

void add_toolkit(const StackUnderTest& tested, std::vector<StackLibrary>& libraries) {
  const Part& toolkit = tested.lock[Part::toolkit];
  const auto contents =
      toolkit.is_wanted() ? try_load_contents(tested.generation.contents_file()) : std::nullopt;
  for (const auto& [path, entry] : contents.value_or(Contents())) {
    const fs::path file = tested.generation.root / path;
    const std::string folder = file.parent_path().filename().string();
    std::string name = lower(file.filename().string());
    if (entry.kind != TreeEntry::Kind::file || !is_within(path, toolkit_folder) ||
        !contains(Strings{"lib", "bin", "x64"}, folder) || !is_shared_library(name) ||
        !fs::exists(file)) {
      continue;
    }
    if (name.starts_with("lib")) name.erase(0, 3);
    const auto owner = std::ranges::find_if(
        toolkit.provides, [&](const std::string& each) { return name.starts_with(each); });
    if (owner == toolkit.provides.end()) continue;
    libraries.push_back({*owner, file, looks_untouched(file, entry) ? entry.sha256 : ""});
  }
}

void add_conda_packages(const StackUnderTest& tested, std::vector<StackLibrary>& libraries) {
  if (tested.lock.conda_packages().empty()) return;
  const fs::path prefix = StackFolders{tested.generation.root}.python().root;
  for (const fs::path& list : list_folder(prefix / "conda-meta")) {
    const std::string text = list.extension() == ".json" ? read_file(list) : "";
    if (!has(text, "\"cuda") && !has(text, "\"__cuda")) continue;
    const Json package = Json::parse(text, nullptr, /*allow_exceptions=*/false);
    if (!package.is_object()) continue;
    std::string owner = package.value("name", "");
    if (owner.starts_with("libcu") || owner.starts_with("libn")) owner.erase(0, 3);
    for (const std::string& path : package.value("files", Strings())) {
      const fs::path file = (prefix / path).lexically_normal();
      if (!is_shared_library(path) || !fs::is_regular_file(fs::symlink_status(file)) ||
          std::ranges::count(libraries, file, &StackLibrary::file) > 0) {
        continue;
      }
      const std::string hash = package.value("sha256", "");
      libraries.push_back({normalized_name(owner), file,
                           hash.empty() ? "" : hash + path + std::to_string(fs::file_size(file))});
    }
  }
}

}  // namespace

std::vector<StackLibrary> list_libraries(const StackUnderTest& tested) {
  std::vector<StackLibrary> libraries;
  add_python_packages(tested, libraries);
  add_toolkit(tested, libraries);
  add_conda_packages(tested, libraries);
  return libraries;
}

}  // namespace gpusetup
