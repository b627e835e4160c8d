#include "draft/portable_addresses.h"

#include <fmt/core.h>

#include "base/url.h"

namespace gpusetup {
namespace {

constexpr const char* in_catalog = "{catalog}";
constexpr const char* in_recipe = "{recipe}";
/// The catalog's folders of NVIDIA's archives, each under its placeholder.
std::map<std::string, std::string> archive_folders(const Catalog& catalog) {
  std::map<std::string, std::string> folders;
  for (const auto& [name, url] : catalog.addresses) {
    if (name.ends_with("-archives")) folders[fmt::format("{{{}}}", name)] = url;
  }
  return folders;
}

std::string recipes_address(const Artifact& file, const Recipe& recipe) {
  std::vector<SuppliedFile> supplied = recipe.files;
  for (const auto& [name, each] : recipe.artifacts) supplied.push_back(each);
  if (recipe.wheel) supplied.push_back(*recipe.wheel);
  for (const SuppliedFile& each : supplied) {
    if (each.digest == file.digest) return each.url;
  }
  // `NAME @ URL`
  for (const std::string& package : recipe.packages) {
    std::string url = split(package, " ;").back();
    if (has(url, "://") && url_file_name(url) == file.file_name) return url;
  }
  return "";
}

std::string catalogs_address(const Artifact& file, const Catalog& catalog) {
  for (const Download& download : catalog.downloads) {
    if (download.component == file.name && download.version.text() == file.version &&
        url_file_name(download.url) == file.file_name) {
      return download.url;
    }
  }
  return "";
}

std::string portable_address(const Artifact& file, bool is_python, const Recipe& recipe,
                             const Catalog& catalog) {
  if (file.url.starts_with('{')) return file.url;
  if (!recipes_address(file, recipe).empty()) return in_recipe;
  if (is_python) return in_index;
  for (const auto& [mark, folder] : archive_folders(catalog)) {
    if (file.url.starts_with(folder)) return mark + file.url.substr(folder.size());
  }
  if (!catalogs_address(file, catalog).empty() || !is_conda_package(file.file_name)) {
    return in_catalog;
  }
  const Strings parts = split(file.url, "/");
  return fmt::format("{}/{}/{}", in_channel, parts.at(parts.size() - 2), parts.back());
}

/// Replaces the index's address in the request, also in packages that are given as a URL.
void replace_index(Lock& lock, const std::string& from, const std::string& to) {
  Part* part = lock.find(Part::wheels);
  if (part == nullptr) return;
  auto& wheels = std::get<Wheels>(part->request);
  wheels.index = replace_all(wheels.index, from, to);
  for (std::string& package : wheels.packages) package = replace_all(package, from, to);
}

}  // namespace

Lock strip_addresses(Lock lock, const Recipe& recipe, const Catalog& catalog) {
  for (Part& part : lock.parts) {
    part.omission =
        part.omission.substr(0, part.omission.find(": "));  // The rest is about one day's network.
    for (Artifact& file : part.artifacts) {
      file.url = portable_address(file, part.name == Part::wheels, recipe, catalog);
    }
  }
  if (!recipe.pip_index.empty()) {
    replace_index(lock, without_credentials(recipe.pip_index), in_index);
  }
  // These fields come from the recipe each time, and may hold secrets or local paths.
  lock.name.clear();
  lock.env.clear();
  lock.samples_path.clear();
  return lock;
}

Lock restore_addresses(Lock lock, const Recipe& recipe, const Catalog& catalog) {
  const auto folders = archive_folders(catalog);
  replace_index(lock, in_index, without_credentials(recipe.pip_index));
  for (Part& part : lock.parts) {
    for (Artifact& file : part.artifacts) {
      if (file.url == in_recipe) file.url = recipes_address(file, recipe);
      if (file.url == in_catalog) file.url = catalogs_address(file, catalog);
      for (const auto& [mark, folder] : folders) file.url = replace_all(file.url, mark, folder);
    }
  }
  return lock;
}

}  // namespace gpusetup
