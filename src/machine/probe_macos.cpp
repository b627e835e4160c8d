#include "machine/probe_macos.h"

#include "base/files.h"

namespace gpusetup {
namespace {

/// What follows `label` on the first line that starts with it.
std::string after(const std::string& text, std::string_view label) {
  for (const std::string& line : split(text, "\n")) {
    if (line.starts_with(label)) return std::string(trim(line.substr(label.size())));
  }
  return "";
}

std::vector<Gpu> read_displays(const std::string& report, const Catalog& catalog) {
  std::vector<Gpu> gpus;
  std::string model;
  bool is_nvidia = false;
  for (const std::string& line : split(report, "\n")) {
    if (line.starts_with("Chipset Model:")) model = after(line, "Chipset Model:");
    if (line.starts_with("Vendor:")) is_nvidia = has(line, "0x10de");
    if (!is_nvidia || !line.starts_with("Device ID: 0x")) continue;
    gpus.push_back(gpu_with_id(after(line, "Device ID: 0x"), catalog));
    // A card that no driver knows is called just "NVIDIA Chip Model".
    if (!has(model, "Chip Model")) gpus.back().name = model;
  }
  return gpus;
}

}  // namespace

void probe_macos(const ProbeSources& sources, const Catalog& catalog, Machine& machine) {
  const auto ask = [&](const Strings& arguments) { return sources.ask(arguments).value_or(""); };
  const auto property = [&](const char* file, const std::string& key) {
    const std::string path = (sources.root / file).string();
    return fs::exists(path) ? std::string(trim(ask({"defaults", "read", path, key}))) : "";
  };
  const std::string system = ask({"sw_vers"});
  machine.os_version = after(system, "ProductVersion:");
  machine.os_build = after(system, "BuildVersion:");
  machine.gpus = read_displays(ask({"system_profiler", "SPDisplaysDataType"}), catalog);
  // 0 keeps to the integrated card, 1 to the discrete one, and 2 switches.
  if (const std::string mode = after(ask({"pmset", "-g"}), "gpuswitch"); !mode.empty()) {
    machine.graphics_switching = mode != "1";
  }
  // Without the developer tools, running `xcodebuild` would open a dialogue.
  if (sources.ask({"xcode-select", "--print-path"})) {
    machine.xcode = Version::leading(after(ask({"xcodebuild", "-version"}), "Xcode"));
    if (!machine.xcode) {
      const std::string tools = ask({"pkgutil", "--pkg-info=com.apple.pkg.CLTools_Executables"});
      if (const auto version = Version::leading(after(tools, "version:"))) {
        machine.xcode = version->line();
      }
    }
  }
  machine.cuda_driver = Version::leading(property(
      "Library/Frameworks/CUDA.framework/Versions/A/Resources/Info.plist", "CFBundleVersion"));
  // "NVDAStartupWeb 10.17.5 (378.05.05.15f01)"
  const Strings words = split(property("Library/Extensions/NVDAStartupWeb.kext/Contents/Info.plist",
                                       "CFBundleGetInfoString"),
                              "()");
  if (words.size() > 1) machine.web_driver = words[1];
  machine.driver = Version::leading(machine.web_driver);
}

}  // namespace gpusetup
