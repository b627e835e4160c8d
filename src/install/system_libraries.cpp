#include "install/system_libraries.h"

#include <fmt/core.h>

#include <set>

#include "base/files.h"
#include "environment/folders.h"
#include "packages/elf.h"
#include "packages/installed.h"

namespace gpusetup {
namespace {

/// Follows what a package's libraries need, through the libraries of all packages.
class LibrarySearch {
 public:
  LibrarySearch(const std::vector<InstalledPackage>& packages, StackFolders folders,
                SystemLibraries& system)
      : folders_(std::move(folders)), system_(system) {
    for (const InstalledPackage& package : packages) {
      for (const RecordedFile& file : package.files()) {
        if (!has(file.path, ".so")) continue;
        const fs::path place = package.place_of(file);
        in_wheels_[place.filename().string()] = place;
        if (has(file.path, ".cpython-") || has(file.path, ".abi3.")) {
          modules[package.name].push_back(place);
        }
      }
    }
  }

  const Strings& missing_for(const fs::path& file) {
    const auto [entry, is_new] = missing_.try_emplace(file);
    if (!is_new || !fs::is_regular_file(file)) return entry->second;
    for (const std::string& name : needed_libraries(file)) {
      if (in_wheels_.contains(name)) {
        for (const std::string& other : Strings(missing_for(in_wheels_.at(name)))) {
          add_once(entry->second, other);
        }
      } else if (!is_elsewhere(name)) {
        add_once(entry->second, name);
      }
    }
    return entry->second;
  }

  std::map<std::string, std::vector<fs::path>> modules;  ///< Each package's compiled ones.

 private:
  bool is_elsewhere(const std::string& name) {
    // The driver's libraries have checks of their own.
    return name.starts_with("libcuda.so") || name.starts_with("libnvidia-") ||
           system_.contains(name) || fs::exists(folders_.python().root / "lib" / name) ||
           fs::exists(folders_.cuda() / "lib64" / name);
  }

  StackFolders folders_;
  SystemLibraries& system_;
  std::map<std::string, fs::path> in_wheels_;
  std::map<fs::path, Strings> missing_;
};

/// The names under which the wanted libraries are loaded. FFmpeg's are loaded as a set.
Strings wanted_libraries(const Part& part, const fs::path& source, SystemLibraries& system) {
  Strings wanted;
  for (const std::string& soname : part.provides) {
    if (system.contains(soname)) continue;
    if (!soname.ends_with(".so")) {
      wanted.push_back(soname);
      // Python's ctypes.util.find_library looks for the name without a version.
      wanted.push_back(soname.substr(0, soname.find(".so.")) + ".so");
    }
    for (const fs::path& file :
         soname.ends_with(".so") ? list_folder(source) : std::vector<fs::path>()) {
      if (!has(file.filename().string(), ".so.") || !fs::is_symlink(file)) continue;
      const Strings needs = needed_libraries(file);
      if (std::ranges::any_of(needs,
                              [&](const std::string& name) { return name.starts_with(soname); })) {
        wanted.push_back(file.filename().string());
      }
    }
  }
  return wanted;
}

}  // namespace

void supply_system_libraries(const Lock& lock, const fs::path& root, SystemLibraries& system) {
  const Part& part = lock[Part::system_libraries];
  if (part.artifacts.empty()) return;
  const fs::path source = StackFolders{root}.prefix_of(part.name) / "lib";
  const fs::path target = StackFolders{root}.python().root / "lib";
  Strings wanted = wanted_libraries(part, source, system);
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    if (!fs::exists(source / wanted[index])) continue;
    for (const std::string& name : needed_libraries(source / wanted[index])) {
      // conda-forge's libraries need its C++ runtime, which also serves all that the system's does.
      if (!system.contains(name) || name.starts_with("libstdc++")) add_once(wanted, name);
    }
  }
  for (const fs::path& file : list_folder(source)) {
    const fs::path link = target / file.filename();
    const fs::path relative = file.lexically_relative(target);
    const bool is_wanted = contains(wanted, file.filename().string());
    if (is_wanted && !fs::exists(fs::symlink_status(link))) fs::create_symlink(relative, link);
    if (!is_wanted && fs::is_symlink(link) && fs::read_symlink(link) == relative) fs::remove(link);
  }
}

Findings name_missing_libraries(const Lock& lock, const fs::path& root, SystemLibraries& system) {
  if (lock.platform.os != Os::linux) return {};
  LibrarySearch search(list_packages(site_packages(lock, root)), {root}, system);
  Findings findings;
  for (const auto& [package, modules] : search.modules) {
    Strings missing;
    std::size_t broken = 0;
    for (const fs::path& module : modules) {
      const Strings& own = search.missing_for(module);
      for (const std::string& name : own) add_once(missing, name);
      if (!own.empty()) ++broken;
    }
    // Many packages have an optional module or two for a library that few machines have.
    if (2 * broken <= modules.size()) continue;
    findings.push_back({.code = "library-missing",
                        .severity = Severity::warning,
                        .summary = fmt::format("`{}` needs {}", package, join_with_and(missing)),
                        .cause = "neither this machine nor the stack has that",
                        .remedy = "install it with the system's package manager, or name "
                                  "conda-forge's package of it under `conda`"});
  }
  return findings;
}

}  // namespace gpusetup
