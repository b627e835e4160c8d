#include "draft/portable_addresses.h"

#include <fmt/core.h>

#include "base/url.h"
#include "recipe/requirement.h"

namespace gpusetup {
namespace {

constexpr const char* in_catalog = "{catalog}";
constexpr const char* in_recipe = "{recipe}";
constexpr const char* in_project = "{project}";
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
    std::string url = Requirement::of_pip(package).value_or(Requirement()).url;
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
  // A repository and a channel are the project's own, and so the same at every site.
  const bool is_of_channel =
      is_conda_package(file.file_name) && file.layout == Layout::none && !file.into.empty();
  if (file.url.starts_with('{') || is_git_address(file.url) || is_of_channel) return file.url;
  if (!recipes_address(file, recipe).empty()) return in_recipe;
  // No index lists the wheel of a maker that the catalog has an address for.
  const BuildRules* rules = is_python ? catalog.packages.build_rules_of(file.name) : nullptr;
  if (rules != nullptr && !rules->wheel.empty() &&
      file.url.starts_with(rules->wheel.substr(0, rules->wheel.find('{')))) {
    return file.url;
  }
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

/// Gives back the login that a lock leaves out.
std::string with_login(std::string url, const Recipe& recipe) {
  Strings addresses = recipe.declared.channels;
  for (const std::string& package : recipe.packages) {
    if (has(package, "git+")) addresses.push_back(package.substr(package.find("git+") + 4));
  }
  const std::string scheme = is_git_address(url) ? "git+" : "";
  url.erase(0, scheme.size());
  for (const std::string& address : addresses) url = with_credentials_of(address, url);
  return scheme + url;
}

bool has_settings(const Lock& lock) {
  const auto* wheels = std::get_if<Wheels>(&lock[Part::wheels].request);
  return wheels != nullptr && !wheels->settings.empty();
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
  if (has_settings(lock)) replace_index(lock, file_url(recipe.folder), in_project);
  // These fields come from the recipe each time, and may hold secrets or local paths.
  lock.name.clear();
  lock.env.clear();
  lock.samples_path.clear();
  lock.folders.clear();
  return lock;
}

Lock restore_addresses(Lock lock, const Recipe& recipe, const Catalog& catalog) {
  const auto folders = archive_folders(catalog);
  replace_index(lock, in_index, without_credentials(recipe.pip_index));
  if (has_settings(lock)) replace_index(lock, in_project, file_url(recipe.folder));
  for (Part& part : lock.parts) {
    for (Artifact& file : part.artifacts) {
      if (!file.url.starts_with('{')) file.url = with_login(file.url, recipe);
      if (file.url == in_recipe) file.url = recipes_address(file, recipe);
      if (file.url == in_catalog) file.url = catalogs_address(file, catalog);
      for (const auto& [mark, folder] : folders) file.url = replace_all(file.url, mark, folder);
    }
  }
  return lock;
}

}  // namespace gpusetup
