// Which NVIDIA driver packages a Linux machine has installed, and which it can install.
#pragma once

#include "catalog/catalog.h"
#include "drivers/package_manager.h"
#include "machine/machine.h"

namespace gpusetup {

struct LinuxState {
  /// The packages in the index. Nothing when planning for another machine, or with no index yet.
  std::optional<PackageVersions> offered;
  PackageVersions installed;
  bool has_installer_driver = false;  ///< The driver came from NVIDIA's `.run` file.
  bool nouveau_loaded = false;
  std::optional<std::pair<std::string, std::string>> non_free_source;

  [[nodiscard]] std::map<std::string, std::string> driver_packages() const;
};

[[nodiscard]] bool is_module_loaded(const std::string& name, const Computer& computer);

/// Reads files and queries the package manager, changing nothing. `names` are extra packages.
[[nodiscard]] LinuxState read_linux_state(const Machine& machine, const Catalog& catalog,
                                          const Computer& computer, Strings names = {});

/// A name from the catalog with its {N} and {kernel} filled in.
[[nodiscard]] std::string package_name(const std::string& pattern, const Version& branch,
                                       const Machine& machine);

}  // namespace gpusetup
