#include "machine/probe_windows.h"

#include <algorithm>

#include "base/files.h"
#include "base/json.h"

namespace gpusetup {
namespace {

/// Visual Studio and the SDKs register themselves as 32-bit programs.
const std::string microsoft_key = R"(HKLM\SOFTWARE\WOW6432Node\Microsoft)";

/// The folders under `parent` that are named by a version and hold `proof`, newest first. An
/// uninstall often leaves the empty folder.
std::vector<Version> versions_in(const fs::path& parent, const char* proof) {
  std::vector<Version> versions;
  for (const fs::path& folder : try_list_folder(parent)) {
    const auto version = Version::parse(folder.filename().string());
    if (version && fs::exists(folder / proof)) versions.push_back(*version);
  }
  std::sort(versions.begin(), versions.end(), std::greater());
  return versions;
}

std::vector<VisualStudio> ask_vswhere(const ProbeSources& sources) {
  const fs::path vswhere =
      sources.program_files_x86 / "Microsoft Visual Studio/Installer/vswhere.exe";
  const Json answer = Json::parse(
      sources.ask({vswhere.string(), "-products", "*", "-prerelease", "-format", "json", "-utf8"})
          .value_or(""),
      nullptr, /*allow_exceptions=*/false);
  std::vector<VisualStudio> studios;
  for (const Json& entry : answer.is_array() ? answer : Json::array()) {
    const std::string product = fs::path(entry.value("productId", "")).extension().string();
    const auto version = Version::parse(entry.value("installationVersion", ""));
    const std::string path = entry.value("installationPath", "");
    // The same installer manages SQL Server's tools and the like, which cannot hold a compiler.
    const bool can_compile =
        has(".Community.Professional.Enterprise.BuildTools.WDExpress", product);
    if (!version || product.empty() || !can_compile) continue;
    studios.push_back({.version = *version,
                       .path = path,
                       .product = product.substr(1),
                       .toolsets = versions_in(fs::path(path) / "VC/Tools/MSVC", "lib/x64")});
  }
  return studios;
}

/// Visual Studio 2015 predates vswhere. Later releases can use its compiler, so they list it too.
void add_studio_2015(const ProbeSources& sources, std::vector<VisualStudio>& studios) {
  const Version version({14, 0});
  const fs::path compiler = sources.registry(microsoft_key + R"(\VisualStudio\SxS\VC7)", "14.0");
  std::string path = sources.registry(microsoft_key + R"(\VisualStudio\SxS\VS7)", "14.0");
  std::vector<Version> toolsets;
  if (!compiler.empty() && fs::exists(compiler / "bin/x86_amd64/cl.exe")) {
    toolsets = {version};
    for (VisualStudio& studio : studios) studio.toolsets->push_back(version);
    if (path.empty()) path = (compiler / "..").lexically_normal().string();
  }
  if (path.empty() || !fs::exists(sources.program_files_x86 / "MSBuild/14.0/Bin/MSBuild.exe")) {
    return;
  }
  path.erase(path.find_last_not_of("\\/") + 1);
  studios.push_back({.version = version, .path = path, .toolsets = toolsets});
}

std::vector<Version> find_sdks(const ProbeSources& sources) {
  const std::string key = microsoft_key + R"(\Windows Kits\Installed Roots)";
  std::vector<Version> sdks;
  if (const fs::path root = sources.registry(key, "KitsRoot10"); !root.empty()) {
    sdks = versions_in(root / "Include", "um/Windows.h");
  }
  if (const fs::path root = sources.registry(key, "KitsRoot81");
      !root.empty() && fs::exists(root / "Include/um/Windows.h")) {
    sdks.push_back(Version({8, 1}));
  }
  return sdks;
}

std::vector<Gpu> gpus_on_pci_bus(const ProbeSources& sources, const Catalog& catalog) {
  constexpr std::string_view nvidia = R"(pci\ven_10de&dev_)";
  std::vector<Gpu> gpus;
  for (const std::string& hardware_id : sources.pci_hardware_ids()) {
    // A card's audio and USB functions have the same vendor; class 03 is the display function.
    if (const std::string id = lower(hardware_id); id.starts_with(nvidia) && has(id, "&cc_03")) {
      gpus.push_back(gpu_with_id(id.substr(nvidia.size(), 4), catalog));
    }
  }
  return gpus;
}

}  // namespace

void probe_windows(const ProbeSources& sources, const Catalog& catalog, Machine& machine) {
  constexpr int first_build_of_11 = 22000;  // Windows 11 still reports version 10.0.
  const Version kernel = Version::parse(sources.host.kernel).value_or(Version());
  if (kernel.part(0) == 10) machine.os_version = kernel.part(2) < first_build_of_11 ? "10" : "11";
  if (machine.lacks_gpu()) machine.gpus = gpus_on_pci_bus(sources, catalog);
  machine.visual_studio = ask_vswhere(sources);
  add_studio_2015(sources, machine.visual_studio);
  machine.lacks_visual_studio = machine.visual_studio.empty();
  machine.windows_sdks = find_sdks(sources);
}

}  // namespace gpusetup
