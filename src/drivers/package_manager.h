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
  Listing offered;    ///< From the index as it was last fetched. It is given the names.
  Listing installed;  ///< Of every package.
  Strings refresh;
  Strings install;
  Strings remove;
  const char* version_mark = nullptr;  ///< Joins a name to a version; null if none can be chosen.

  [[nodiscard]] PackageVersions offers(const Strings& names, const Computer& computer) const;
  [[nodiscard]] PackageVersions installed_packages(const Computer& computer) const;
  [[nodiscard]] std::vector<DriverCommand> to_install(const Strings& packages) const;
};

/// Null for a name that is not one of the four.
[[nodiscard]] const PackageManager* package_manager(const std::string& name);

/// 535.261.03 of "3:535.261.03-1.fc42".
[[nodiscard]] std::optional<Version> upstream_version(const std::string& package_version);
/// As opposed to NVIDIA's toolkit, firmware and container tools, which are numbered otherwise.
[[nodiscard]] bool is_driver_package(const std::string& name, const std::string& version);

/// Debian has the driver in `contrib` and `non-free`. This is a file that adds those from the
/// machine's own mirror, by its path; nothing if no such mirror is found.
[[nodiscard]] std::optional<std::pair<std::string, std::string>> non_free_source(
    const Computer& computer);

}  // namespace gpusetup
