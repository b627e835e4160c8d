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
};

/// Uses `direct_url.json` (PEP 610), since the index may have an unrelated package of that name.
void advise_on(const InstalledPackage& package, Advice& advice) {
  const Json origin = Json::parse(try_read_file(package.metadata / "direct_url.json").value_or(""),
                                  nullptr, /*allow_exceptions=*/false);
  const std::string url = origin.is_object() ? origin.value("url", "") : "";
  if (url.empty()) {
    advice.requirements.push_back(package.name + "==" + package.version);
  } else if (origin.contains("archive_info")) {
    advice.requirements.push_back(package.name + " @ " + url);
  } else if (const Json vcs = origin.value("vcs_info", Json()); vcs.is_object()) {
    advice.pip_arguments.push_back(
        as_typed(fmt::format("{}+{}@{}", vcs.value("vcs", ""), url, vcs.value("commit_id", ""))));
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
  return {{.code = "python-drift",
           .severity = Severity::note,
           .summary = "the stack's Python packages differ from the recipe's, and are left so",
           .cause = join(changes),
           .remedy = "list them under `packages` to keep them when the stack is rebuilt"}};
}

Findings find_left_behind(const Lock& old_lock, const Generation& old, const Record& replacement) {
  const Versions built = old.record().python_packages;
  const fs::path site = site_packages(old_lock, old.root);
  Advice advice;
  for (const InstalledPackage& package : list_packages(site)) {
    if (value_of(built, package.name) != package.version &&
        value_of(replacement.python_packages, package.name) != package.version) {
      advise_on(package, advice);
    }
  }
  // Older pips note an editable install only by its folder, on the first line of such a file.
  for (const fs::path& file : list_folder(site)) {
    if (file.extension() == ".egg-link") {
      const std::string text = read_file(file);
      advice.pip_arguments.push_back("-e " + as_typed(text.substr(0, text.find_first_of("\r\n"))));
    }
  }
  const std::string remedy = to_remedy(advice, old.name);
  if (remedy.empty()) return {};
  return {{.code = "packages-left-behind",
           .severity = Severity::warning,
           .summary = "packages that you installed yourself are not in the new generation",
           .cause = fmt::format("they are still in the previous one, {}", old.root.string()),
           .remedy = "to have them again, " + remedy}};
}

}  // namespace gpusetup
