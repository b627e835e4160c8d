#include "drivers/linux_state.h"

#include <algorithm>

#include "base/collections.h"
#include "base/files.h"

namespace gpusetup {
namespace {

/// Arch names the headers after the kernel's package: 6.12.1-1-lts is from linux-lts.
std::string kernel_package(const std::string& kernel) {
  for (const std::string kind : {"-lts", "-zen", "-hardened"}) {
    if (has(kernel, kind)) return "linux" + kind;
  }
  return "linux";
}

}  // namespace

std::map<std::string, std::string> LinuxState::driver_packages() const {
  std::map<std::string, std::string> packages;
  for (const auto& [name, version] : installed) {
    if (is_driver_package(name, version)) packages[name] = version;
  }
  return packages;
}

bool is_module_loaded(const std::string& name, const Computer& computer) {
  return has("\n" + computer.text_of("/proc/modules"), "\n" + name + " ");
}

std::string package_name(const std::string& pattern, const Version& branch,
                         const Machine& machine) {
  const std::string kernel = machine.kernel.empty() ? "<kernel>" : machine.kernel;
  std::string name = replace_all(pattern, "{N}", std::to_string(branch.part(0)));
  // 6.1.0-18-cloud-amd64 and 6.8.0-51-generic end in the flavour that their meta packages have.
  const std::size_t last_number = kernel.find('-', kernel.find('-') + 1);
  name = replace_all(name, "{flavour}",
                     machine.kernel.empty() ? "<flavour>" : kernel.substr(last_number + 1));
  return replace_all(replace_all(name, "{linux}", kernel_package(kernel)), "{kernel}", kernel);
}

LinuxState read_linux_state(const Machine& machine, const Catalog& catalog,
                            const Computer& computer, Strings names) {
  LinuxState state{.has_installer_driver = fs::exists(computer.file("/usr/bin/nvidia-uninstall")),
                   .nouveau_loaded = is_module_loaded("nouveau", computer)};
  const Distribution* distribution = catalog.distribution(machine.distribution);
  const PackageManager* manager = distribution ? package_manager(distribution->manager) : nullptr;
  if (manager == nullptr) return state;
  state.installed = manager->installed_packages(computer);

  names.emplace_back("gcc");  // Every index has gcc, so an empty answer means no index.
  for (const auto& [name, version] : state.driver_packages()) add_once(names, name);
  for (const DriverBranch& branch : catalog.drivers) {
    Strings patterns = distribution->headers;
    for (const DriverPackage& package : catalog.driver_packages) {
      if (package.family != distribution->family || !package.branches.admits(branch.version)) {
        continue;
      }
      append(patterns, {package.packages.front()});
      append(patterns, package.signed_modules);
    }
    for (const std::string& pattern : patterns) {
      add_once(names, package_name(pattern, branch.version, machine));
    }
  }
  if (PackageVersions offered = manager->offers(names, computer); !offered.empty()) {
    state.offered = std::move(offered);
  }
  const auto is_driver = [](const auto& offer) {
    return is_driver_package(offer.first, offer.second);
  };
  if (distribution->family == "debian" &&
      std::ranges::none_of(state.offered.value_or(PackageVersions()), is_driver)) {
    state.non_free_source = non_free_source(computer);
  }
  return state;
}

}  // namespace gpusetup
