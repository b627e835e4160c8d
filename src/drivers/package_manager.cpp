#include "drivers/package_manager.h"

#include "base/collections.h"
#include "base/files.h"

namespace gpusetup {
namespace {

PackageVersions read_listing(const PackageManager::Listing& listing, const Strings& names,
                             const Computer& computer) {
  Strings command = listing.command;
  append(command, names);
  PackageVersions packages;
  // The exit code is ignored: some managers fail on one unknown name, but still list the others.
  for (const std::string& line : split(computer.run(command).output, "\n")) {
    Strings cells = split(line, listing.separators);
    if (line.starts_with('|')) cells.insert(cells.begin(), "");  // zypper's empty status.
    if (cells.size() <= listing.version || has(line, "| config-files") ||
        has(line, "| not-installed") || line.ends_with(" Sources")) {
      continue;
    }
    packages.emplace(cells[listing.name], cells[listing.version]);
  }
  return packages;
}

/// The line or the paragraph with this number, counting from 1, less its comments.
std::string source_entry(const std::string& text, std::size_t number, bool is_paragraph) {
  std::string entry;
  std::size_t reached = 1;
  for (std::size_t start = 0; start < text.size() && reached <= number;) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    const std::string line = text.substr(start, end - start);
    start = end + 1;
    const bool is_blank = trim(line).empty();
    if (!is_blank && !line.starts_with('#')) entry += line.substr(0, line.find(" #")) + "\n";
    if (is_paragraph && (!is_blank || entry.empty())) continue;
    if (reached++ < number) entry.clear();
  }
  return entry;
}

}  // namespace

const PackageManager* package_manager(const std::string& name) {
  static const PackageManager::Listing rpm{{"rpm", "-qa", "--qf", "%{NAME} | %{EVR}\\n"}};
  static const std::map<std::string, PackageManager> managers = {
      {"apt",
       {.offered = {{"apt-cache", "madison"}},
        .installed = {{"dpkg-query", "-W", "-f",
                       "${Package} | ${Version} | ${db:Status-Status}\\n"}},
        .refresh = {"apt-get", "update"},
        // A machine that has just started is often still installing its updates.
        .install = {"apt-get", "install", "--yes", "--allow-downgrades",
                    "-oDPkg::Lock::Timeout=600"},
        .remove = {"apt-get", "purge", "--yes"},
        .version_mark = "="}},
      {"dnf",
       {.offered = {{"dnf", "--quiet", "--cacheonly", "repoquery", "--qf", "%{name} | %{evr}\\n"}},
        .installed = rpm,
        .install = {"dnf", "install", "--assumeyes", "--allowerasing"},
        .remove = {"dnf", "remove", "--assumeyes"},
        .version_mark = "-"}},
      {"zypper",
       {.offered = {{"zypper", "--quiet", "--no-refresh", "search", "--details", "--match-exact"},
                    "|",
                    1,
                    3},
        .installed = rpm,
        .install = {"zypper", "--non-interactive", "install", "--auto-agree-with-licenses",
                    "--oldpackage", "--force-resolution"},
        .remove = {"zypper", "--non-interactive", "--ignore-unknown", "remove"},
        .version_mark = "="}},
      // Refreshing its index without upgrading everything would leave Arch half upgraded.
      {"pacman",
       {.offered = {{"pacman", "--sync", "--list"}, " ", 1, 2},
        .installed = {{"pacman", "--query"}, " "},
        .install = {"pacman", "--sync", "--needed", "--noconfirm"},
        .remove = {"pacman", "--remove", "--nosave", "--noconfirm"}}}};
  return managers.contains(name) ? &managers.at(name) : nullptr;
}

PackageVersions PackageManager::offers(const Strings& names, const Computer& computer) const {
  const bool lists_all = offered.command.back() == "--list";
  PackageVersions packages = read_listing(offered, lists_all ? Strings() : names, computer);
  std::erase_if(packages, [&](const auto& package) { return !contains(names, package.first); });
  return packages;
}

PackageVersions PackageManager::installed_packages(const Computer& computer) const {
  return read_listing(installed, {}, computer);
}

std::vector<DriverCommand> PackageManager::to_install(const Strings& packages) const {
  std::vector<DriverCommand> commands;
  // The refresh may fail, so that one broken repository of the user's does not stop the install.
  if (!refresh.empty()) commands.push_back({refresh, true});
  commands.push_back({install});
  append(commands.back().arguments, packages);
  return commands;
}

std::optional<Version> upstream_version(const std::string& package_version) {
  return Version::leading(package_version.substr(package_version.find(':') + 1));
}

bool is_driver_package(const std::string& name, const std::string& version) {
  const int number = upstream_version(version).value_or(Version()).part(0);
  const bool is_nvidias = has(name, "nvidia") || name.starts_with("libcuda") ||
                          name.starts_with("libnv") || name == "cuda-drivers";
  return (is_nvidias && number >= 300 && number < 2000) || name.starts_with("linux-modules-nvidia");
}

std::optional<std::pair<std::string, std::string>> non_free_source(const Computer& computer) {
  const std::string targets = computer
                                  .run({"apt-get", "indextargets", "--no-release-info", "--format",
                                        "$(RELEASE)|$(REPO_URI)|$(SOURCESENTRY)", "Component: main",
                                        "Identifier: Packages"})
                                  .output;
  for (const std::string& line : split(targets, "\n")) {
    const Strings cells = split(line, "|");
    if (cells.size() != 3 || has(cells[0], "-") || !has(cells[1], "debian") ||
        cells[1].starts_with("cdrom:")) {
      continue;
    }
    // apt refuses two entries for one archive with different keys, so copy the existing entry.
    const std::size_t colon = cells[2].rfind(':');
    const fs::path file = cells[2].substr(0, colon);
    const bool is_paragraph = file.extension() == ".sources";
    std::string entry =
        source_entry(try_read_file(file).value_or(""),
                     parse_number(cells[2].substr(colon + 1)).value_or(0), is_paragraph);
    const std::size_t start =
        is_paragraph ? entry.find("Components:") : entry.find(" " + cells[0] + " ");
    if (start == std::string::npos) continue;
    const std::size_t size = entry.find('\n', start) - start;
    const Strings present = split(entry.substr(start, size), " \t");
    Strings words = {present.front()};
    for (const char* component : {"contrib", "non-free", "non-free-firmware"}) {
      if (!contains(present, component)) words.emplace_back(component);
    }
    if (words.size() == 1) return std::nullopt;
    entry.replace(start, size, (is_paragraph ? "" : " ") + join(words, " "));
    return std::pair("/etc/apt/sources.list.d/gpusetup-non-free" + file.extension().string(),
                     entry);
  }
  return std::nullopt;
}

}  // namespace gpusetup
