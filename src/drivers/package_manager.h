// apt, dnf, zypper and pacman: their commands, and how to read their answers.
#pragma once

#include <map>

#include "machine/computer.h"
#include "plan/driver_steps.h"

namespace gpusetup {

/// Name to version, both as the package manager writes them.
using PackageVersions = std::multimap<std::string, std::string>;

struct PackageManager {
  /// A command, and the columns of its lines that hold a name and a version.
  struct Listing {
    Strings command;
    const char* separators = "|";
    std::size_t name = 0;
    std::size_t version = 1;
  };
  Listing offered;    ///< Lists the named packages in the index, as it was last fetched.
  Listing installed;  ///< Lists every installed package.
  Strings refresh;
  Strings install;
  Strings remove;
  const char* version_mark = nullptr;  ///< Joins a name to a version; null if none can be chosen.

  [[nodiscard]] PackageVersions offers(const Strings& names, const Computer& computer) const;
  [[nodiscard]] PackageVersions installed_packages(const Computer& computer) const;
  [[nodiscard]] std::vector<DriverCommand> to_install(const Strings& packages) const;
};

/// Null unless `name` is apt, dnf, zypper or pacman.
[[nodiscard]] const PackageManager* package_manager(const std::string& name);

/// The version without its epoch and release: 535.261.03 of "3:535.261.03-1.fc42".
[[nodiscard]] std::optional<Version> upstream_version(const std::string& package_version);
/// False for NVIDIA's toolkit, firmware and container tools, whose version numbers differ.
[[nodiscard]] bool is_driver_package(const std::string& name, const std::string& version);

/// Debian has the driver in `contrib` and `non-free`. Returns the path and the text of an apt
/// sources file that adds them from the machine's own mirror; nothing if no mirror is found.
[[nodiscard]] std::optional<std::pair<std::string, std::string>> non_free_source(
    const Computer& computer);

}  // namespace gpusetup
