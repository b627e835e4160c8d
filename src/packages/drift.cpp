#include "packages/drift.h"

#include <fmt/core.h>
#include <algorithm>

#include "base/collections.h"
#include "base/files.h"
#include "base/json.h"
#include "base/url.h"
#include "environment/shell.h"
#include "packages/installed.h"

namespace gpusetup {
namespace {

/// The lines of a recipe and the commands that bring packages back.
struct Advice {
  Strings requirements;
  Strings pip_arguments;
  Strings of_unknown_origin;
};

/// Its `direct_url.json` (PEP 610); empty if it has none.
Json origin_of(const InstalledPackage& package) {
  const Json origin = Json::parse(try_read_file(package.metadata / "direct_url.json").value_or(""),
                                  nullptr, /*allow_exceptions=*/false);
  return origin.is_object() && origin.value("url", Json()).is_string() ? origin : Json::object();
}

/// Goes by the package's origin, since the index may have an unrelated package of its name.
void advise_on(const InstalledPackage& package, Advice& advice) {
  const Json origin = origin_of(package);
  const std::string url = origin.value("url", "");
  const std::string folder = origin.value("subdirectory", "");
  const std::string fragment = folder.empty() ? "" : "#subdirectory=" + folder;
  if (package.metadata.extension() == ".egg-link") {
    const std::string text = read_file(package.metadata);
    advice.pip_arguments.push_back("-e " + as_typed(text.substr(0, text.find_first_of("\r\n"))));
  } else if (url.empty() && package.installer().empty() &&
             !fs::exists(package.metadata / "installed-files.txt")) {
    advice.of_unknown_origin.push_back(package.name);  // As after `setup.py install`.
  } else if (url.empty()) {
    advice.requirements.push_back(package.name + "==" + package.version);
  } else if (origin.contains("archive_info")) {
    advice.requirements.push_back(package.name + " @ " + url + fragment);
  } else if (const Json vcs = origin.value("vcs_info", Json()); vcs.is_object()) {
    advice.pip_arguments.push_back(as_typed(fmt::format("{}+{}@{}{}", vcs.value("vcs", ""), url,
                                                        vcs.value("commit_id", ""), fragment)));
  } else {
    const bool is_editable = origin.value(Json::json_pointer("/dir_info/editable"), false);
    advice.pip_arguments.push_back((is_editable ? "-e " : "") +
                                   as_typed(local_path(url).value_or(url)));
  }
}

std::string to_remedy(const Advice& advice, const std::string& stack) {
  Strings lines;
  if (!advice.requirements.empty()) lines.emplace_back("put in the recipe:\npackages:");
  for (const std::string& requirement : advice.requirements) lines.push_back("  - " + requirement);
  if (!advice.pip_arguments.empty()) {
    lines.push_back(fmt::format("{}run:\ngpusetup run {} -- pip install {}",
                                lines.empty() ? "" : "and ", stack,
                                join(advice.pip_arguments, " ")));
  }
  if (!advice.of_unknown_origin.empty()) {
    lines.push_back(fmt::format("{}install {} as you did before", lines.empty() ? "" : "and ",
                                join_with_and(advice.of_unknown_origin)));
  }
  return join(lines, "\n");
}

}  // namespace

Findings find_drift(const Lock& lock, const Generation& generation) {
  const Versions built = generation.record().python_packages;
  const Versions present = installed_packages(lock, generation.root);
  Strings changes;
  for (const auto& [name, version] : present) {
    if (!built.contains(name)) {
      changes.push_back(fmt::format("{} {} added", name, version));
    } else if (built.at(name) != version) {
      changes.push_back(fmt::format("{} changed from {} to {}", name, built.at(name), version));
    }
  }
  for (const auto& [name, version] : built) {
    // A missing package of the recipe counts as damage, which `apply` repairs.
    const bool is_of_recipe =
        std::ranges::any_of(lock[Part::wheels].artifacts, [&name = name](const Artifact& wheel) {
          return normalized_name(wheel.name) == normalized_name(name);
        });
    if (!present.contains(name) && !is_of_recipe) changes.push_back(name + " removed");
  }
  if (changes.empty()) return {};
  return {
      {.code = "python-drift",
       .severity = Severity::note,
       .summary = "the stack's Python packages differ from the recipe's, and are left so",
       .cause = join(changes),
       .remedy =
           "new generations take over what you installed; a lock has only what is in `packages`"}};
}

bool is_direct(const InstalledPackage& package) {
  return package.metadata.extension() == ".egg-link" || !origin_of(package).empty();
}

std::vector<InstalledPackage> find_users_packages(const Lock& lock, const Generation& generation) {
  const Versions built = generation.record().python_packages;
  const fs::path site = site_packages(lock, generation.root);
  // gpusetup's own downloads are in folders that are named by their hashes.
  const auto is_recipes_source = [&](const std::string& place) {
    const fs::path path = local_path(place).value_or(place);
    std::error_code gone;
    return std::ranges::any_of(lock[Part::wheels].artifacts,
                               [&](const Artifact& file) { return has(place, file.digest.hex); }) ||
           std::ranges::any_of(lock.folders, [&](const LocalFolder& folder) {
             return path == folder.path || path == fs::path(folder.path) / "src" ||
                    fs::equivalent(path, folder.path, gone);
           });
  };
  const auto is_the_recipes = [&](const InstalledPackage& package) {
    if (value_of(built, package.name) != package.version) return false;
    const std::string url = package.is_from_wheel() ? origin_of(package).value("url", "") : "";
    return url.empty() || is_recipes_source(url);
  };
  std::vector<InstalledPackage> packages = list_packages(site);
  std::erase_if(packages, is_the_recipes);
  for (const fs::path& file : list_folder(site)) {
    if (file.extension() == ".egg-link" &&
        !is_recipes_source(split(read_file(file) + "\n.", "\r\n").front())) {
      packages.push_back({normalized_name(file.stem().string()), "", file});
    }
  }
  return packages;
}

Findings warn_left_behind(const std::vector<InstalledPackage>& packages, const Strings& reasons,
                          const Generation& old) {
  if (packages.empty() && reasons.empty()) return {};
  Advice advice;
  for (const InstalledPackage& package : packages) advise_on(package, advice);
  Strings causes = reasons;
  causes.push_back("they are still in " + old.root.string());
  return {{.code = "packages-left-behind",
           .severity = Severity::warning,
           .summary = "packages that you installed yourself are not in the current generation",
           .cause = join(causes, "\n"),
           .remedy = "to have them again, " + (packages.empty() ? "install them as you did before"
                                                                : to_remedy(advice, old.name))}};
}

Findings find_rolled_back(const Generation& current, const Generation& previous) {
  try {
    const auto lock = load_lock(current.lock_file());
    const auto previous_lock = load_lock(previous.lock_file());
    if (!lock || !previous_lock) return {};
    const fs::path site = site_packages(*previous_lock, previous.root);
    std::vector<InstalledPackage> packages = find_users_packages(*lock, current);
    std::erase_if(packages, [&](const InstalledPackage& package) {
      return !site.empty() && fs::exists(site / package.metadata.filename());
    });
    return warn_left_behind(packages, {}, current);
  } catch (const Failure&) {
    return {};  // Damage to the current generation is a reason to roll back, and no obstacle.
  }
}

}  // namespace gpusetup
