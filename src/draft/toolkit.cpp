#include "draft/toolkit.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/collections.h"
#include "base/url.h"
#include "draft/builds.h"

namespace gpusetup {
namespace {

Artifact from_catalog(const Download& download, Layout layout) {
  if (download.url.ends_with(".whl")) layout = Layout::plain;
  return {.name = download.component,
          .version = download.version.text(),
          .file_name = url_file_name(download.url),
          .url = download.url,
          .digest = download.digest,
          .size = download.size,
          .layout = layout};
}

Artifact from_recipe(const std::string& name, const SuppliedFile& file) {
  Artifact artifact{
      .name = name, .file_name = url_file_name(file.url), .url = file.url, .digest = file.digest};
  const std::string& file_name = artifact.file_name;
  const bool is_archive = has(file_name, ".tar") || file_name.ends_with(".tgz") ||
                          file_name.ends_with(".zip") || file_name.ends_with(".7z");
  // Installers up to CUDA 10.0 have no extension to know them by.
  artifact.layout = is_archive || name != "cuda" ? Layout::rooted : Layout::installer;
  if (is_conda_package(file_name) || is_wheel(artifact)) artifact.layout = Layout::plain;
  return artifact;
}

void add_with_needs(const std::string& name, const Catalog& catalog, std::set<std::string>& names) {
  const ToolkitComponent* component = catalog.component(name);
  if (component == nullptr || !names.insert(name).second) return;
  for (const std::string& need : component->needs) add_with_needs(need, catalog, names);
}

Strings libraries_in_toolkit(const Stack& stack) {
  Strings names;
  for (const Release* library : stack.libraries) {
    const std::string& name = library->component;
    if (!stack.bundled(name) || stack.frameworks_take_from_toolkit(name) ||
        contains(stack.toolkit_needs_of_packages(), name)) {
      names.push_back(name);
    }
  }
  return names;
}

/// The requested components, including any that this release or OS does not package separately.
std::set<std::string> asked_components(const StackRequest& request, const Resolution& resolution,
                                       const Strings& libraries, const std::string& source) {
  const Recipe& recipe = request.recipe;
  const bool under_framework = resolution.stack.frameworks_take_from_toolkit("cuda");
  Strings asked = recipe.components.value_or(Strings());
  if (!recipe.samples.empty()) append(asked, {"nvcc", "profiler_api"});
  append(asked, request.catalog.needs_of(recipe.samples).components);
  if (!recipe.profilers.empty()) asked.emplace_back("nvcc");  // To have something to profile.
  append(asked, resolution.profilers);
  append(asked, resolution.stack.toolkit_needs_of_packages());
  append(asked, components_for_builds(request, resolution.stack, source));
  for (const std::string& name : libraries) append(asked, request.catalog.library(name)->needs);
  for (const ToolkitComponent& component : request.catalog.components) {
    if ((component.in_full_set && !recipe.has_framework() && !recipe.components &&
         recipe.asks_for_toolkit()) ||
        (component.for_frameworks && under_framework) ||
        recipe.artifacts.contains(component.name)) {
      asked.push_back(component.name);
    }
  }
  std::set<std::string> names;
  for (const std::string& name : asked) add_with_needs(name, request.catalog, names);
  if (names.contains("nvcc")) names.erase("ptxas");
  return names;
}

Strings wanted_components(const StackRequest& request, const Resolution& resolution,
                          const Strings& libraries, const std::string& source) {
  const Stack& stack = resolution.stack;
  const std::set<std::string> names = asked_components(request, resolution, libraries, source);
  Strings wanted;
  for (const ToolkitComponent& component : request.catalog.components) {
    const bool exists_here = component.platforms.includes(request.machine.package_os());
    if (names.contains(component.name) && exists_here && stack.cuda->version >= component.since) {
      wanted.push_back(component.name);
    }
  }
  append(wanted, libraries);
  return wanted;
}

std::string no_download(const std::string& component, const std::string& version,
                        const Machine& machine) {
  return fmt::format(
      "no download of {} {} for {} is known: supply it as `artifacts: {{{}: {{url, sha256}}}}`",
      display_name(component), version, to_string(machine.package_os()), component);
}

std::vector<const Download*> downloads_for(const std::string& component,
                                           const StackRequest& request) {
  return request.catalog.downloads_of(component, request.machine.platform());
}

void add_nvidia_toolkit(const StackRequest& request, const Resolution& resolution, Part& part) {
  const CudaRelease& cuda = *resolution.stack.cuda;
  if (cuda.has_archives) {
    for (const std::string& name : part.provides) {
      if (request.catalog.library(name) == nullptr && !request.recipe.artifacts.contains(name)) {
        part.artifacts.push_back({.name = name});
      }
    }
    for (const std::string& name : asked_components(request, resolution, {}, nvidia_source)) {
      const ToolkitComponent& component = *request.catalog.component(name);
      if (cuda.version < component.since && !component.earlier_in.empty() &&
          !contains(part.provides, component.earlier_in)) {
        part.artifacts.push_back({.name = component.earlier_in});
      }
    }
    return;
  }
  for (const Download* download : downloads_for("cuda", request)) {
    if (download->version != cuda.version) continue;
    part.artifacts.push_back(from_catalog(*download, Layout::installer));
    return;
  }
  part.artifacts.push_back({.name = "cuda"});
  part.omission = no_download("cuda", cuda.version.text(), request.machine);
}

/// The best release of a library that the catalog has a file for, or that NVIDIA has a manifest
/// for.
std::optional<Artifact> nvidia_library(const std::string& name, const StackRequest& request,
                                       const Resolution& resolution) {
  const VersionRange allowed = request.recipe.range(name);
  const auto downloads = downloads_for(name, request);
  for (const Release* line : resolution.choices.at(name)) {
    const VersionRange wanted = allowed.intersection(VersionRange(line->version));
    for (const Download* download : downloads) {
      if (wanted.admits(download->version) &&
          download->cuda.admits(resolution.stack.cuda->version)) {
        return from_catalog(*download, Layout::rooted);
      }
    }
    if (line->has_manifest && line->newest) {
      const Version patch = wanted.admits(*line->newest) ? *line->newest : *wanted.from();
      return Artifact{.name = name, .version = patch.text()};
    }
  }
  return std::nullopt;
}

void add_from_nvidia(const StackRequest& request, const Resolution& resolution, Part& part) {
  if (!request.recipe.artifacts.contains("cuda")) {
    add_nvidia_toolkit(request, resolution, part);
  }
  for (const std::string& name : libraries_in_toolkit(resolution.stack)) {
    if (request.recipe.artifacts.contains(name)) continue;
    if (const auto file = nvidia_library(name, request, resolution)) {
      part.artifacts.push_back(*file);
      part.versions[name] = file->version;
    } else {
      part.artifacts.push_back({.name = name});
      part.omission = no_download(name, part.versions[name], request.machine);
    }
  }
}

void add_from_conda(const StackRequest& request, const Stack& stack, Part& part) {
  const CudaRelease& cuda = *stack.cuda;
  const auto& supplied = request.recipe.artifacts;
  if (!supplied.contains("cuda")) {
    part.artifacts.push_back({.name = "cuda"});
    const bool is_split = cuda.version.part(0) >= first_split_conda_cuda;
    Strings lacking;
    std::erase_if(part.provides, [&](const std::string& name) {
      const ToolkitComponent* component = request.catalog.component(name);
      if (component == nullptr || supplied.contains(name)) return false;
      const bool lacks = is_split ? component->conda.empty() : !component->in_cudatoolkit;
      if (lacks) lacking.push_back(name);
      return lacks;
    });
    if (!lacking.empty()) {
      part.omission =
          fmt::format("conda-forge has no {} for CUDA {}{}", join(lacking, " or "),
                      cuda.version.line().text(), is_split ? "" : ", only its libraries");
    }
  }
  for (const std::string& name : libraries_in_toolkit(stack)) {
    if (!supplied.contains(name)) part.artifacts.push_back({.name = name});
  }
}

/// Whether zlibwapi.dll must be added. A library that the recipe supplies may be of any allowed
/// line, so all are checked. conda-forge's packages already depend on the DLL.
bool needs_zlibwapi(const StackRequest& request, const Resolution& resolution, const Part& part,
                    const std::string& source) {
  if (request.machine.package_os() != Os::windows) return false;
  return std::ranges::any_of(libraries_in_toolkit(resolution.stack), [&](const std::string& name) {
    const bool is_supplied = request.recipe.artifacts.contains(name);
    const Version chosen = Version::leading(part.versions.at(name)).value_or(Version());
    return (is_supplied || source != conda_source) &&
           std::ranges::any_of(resolution.choices.at(name), [&](const Release* line) {
             return line->needs_zlibwapi && (is_supplied || line->version == chosen.line());
           });
  });
}

}  // namespace

Part draft_toolkit(const StackRequest& request, const Resolution& resolution,
                   const std::string& source) {
  const Stack& stack = resolution.stack;
  const Strings libraries = libraries_in_toolkit(stack);
  const bool wheels_suffice = stack.wheels_bring_cuda() &&
                              !stack.frameworks_take_from_toolkit("cuda") && libraries.empty() &&
                              !request.recipe.asks_for_toolkit() &&
                              stack.toolkit_needs_of_packages().empty() &&
                              components_for_builds(request, stack, source).empty();
  if (stack.cuda == nullptr || wheels_suffice) return {};
  Part part{.name = Part::toolkit,
            .state = Part::State::open,
            .versions = {{"cuda", stack.cuda->version.text()}},
            .provides = wanted_components(request, resolution, libraries, source)};
  const Versions resolved = versions_of(stack, request.recipe);
  for (const std::string& name : libraries) part.versions[name] = resolved.at(name);
  const bool wants_samples = !request.recipe.samples.empty() &&
                             request.recipe.samples_path.empty() &&
                             !request.recipe.artifacts.contains("samples");
  Archives archives{part.provides, wants_samples};

  if (source == conda_source) {
    add_from_conda(request, stack, part);
  } else {
    add_from_nvidia(request, resolution, part);
  }
  if (needs_zlibwapi(request, resolution, part, source)) {
    part.provides.emplace_back("zlibwapi");
    if (!request.recipe.artifacts.contains("zlibwapi")) {
      part.artifacts.push_back({.name = "zlibwapi"});
    }
  }
  for (const auto& [name, file] : request.recipe.artifacts) {
    if (name != "cuda" && !contains(part.provides, name)) continue;
    // A whole toolkit goes first, so that separately supplied components override its files.
    part.artifacts.insert(name == "cuda" ? part.artifacts.begin() : part.artifacts.end(),
                          from_recipe(name, file));
    archives.supplied[name] = file.digest.hex;
  }
  if (archives == Archives()) return {};
  part.request = archives;
  bool bundles_samples = false;
  for (Artifact& file : part.artifacts) {
    if (!is_installer(file.layout)) continue;
    bundles_samples = stack.cuda->version < Version({11, 6});
    if (!resolution.profilers.empty()) file.layout = Layout::installer_with_profilers;
  }
  if (wants_samples && bundles_samples) part.provides.emplace_back("samples");
  return part;
}

bool still_suits(const Part& installed, const Part& draft, const StackRequest& request,
                 const Resolution& resolution) {
  if (installed.request != draft.request) return false;
  const CudaRelease& resolved = *resolution.stack.cuda;
  const auto cuda = Version::leading(value_of(installed.versions, "cuda"));
  if (!cuda || cuda->line() != resolved.version.line() ||
      !(*cuda == resolved.version || request.recipe.range("cuda").admits(*cuda))) {
    return false;
  }
  return std::ranges::all_of(libraries_in_toolkit(resolution.stack), [&](const std::string& name) {
    const auto version = Version::leading(value_of(installed.versions, name));
    return !version || (request.recipe.range(name).admits(*version) &&
                        std::ranges::count(resolution.choices.at(name), version->line(),
                                           &Release::version) > 0);
  });
}

Part draft_samples(const StackRequest& request, const CudaRelease& cuda, const Part& toolkit) {
  const Recipe& recipe = request.recipe;
  if (recipe.samples.empty() || !recipe.samples_path.empty() ||
      !contains(toolkit.provides, "nvcc") || contains(toolkit.provides, "samples")) {
    return {};
  }
  if (const auto supplied = recipe.artifacts.find("samples"); supplied != recipe.artifacts.end()) {
    return {.name = Part::samples,
            .request = Archives{.supplied = {{"samples", supplied->second.digest.hex}}},
            .state = Part::State::pinned,
            .artifacts = {from_recipe("samples", supplied->second)},
            .provides = {"samples"}};
  }
  // Not every release has a tag. The samples build with later toolkits of their own major.
  const Download* tag = nullptr;
  for (const Download* download : downloads_for("samples", request)) {
    if (download->version.part(0) != cuda.version.part(0)) continue;
    tag = download;
    if (download->version.line() <= cuda.version.line()) break;
  }
  const std::string line = cuda.version.line().text();
  Part part{Part::samples, Archives{.for_cuda = line}, Part::State::unreachable};
  if (tag == nullptr) {
    part.omission = "no release of NVIDIA's samples is known for CUDA " + line;
    return part;
  }
  part.state = Part::State::open;
  part.artifacts = {from_catalog(*tag, Layout::rooted)};
  part.versions = {{"samples", tag->version.text()}};
  part.provides = {"samples"};
  return part;
}

}  // namespace gpusetup
