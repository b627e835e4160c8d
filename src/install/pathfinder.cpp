#include "install/pathfinder.h"

#include <fmt/core.h>

#include "base/files.h"
#include "environment/folders.h"
#include "packages/installed.h"

namespace gpusetup {
namespace {

void link_libraries(const fs::path& from, const std::string& name, const fs::path& to) {
  for (const fs::path& file : list_folder(from)) {
    const std::string file_name = lower(file.filename().string());
    const fs::path link = to / file.filename();
    if (!file_name.starts_with("lib" + name) || !has(file_name, ".so.") ||
        fs::exists(fs::symlink_status(link))) {
      continue;
    }
    fs::create_directories(to);
    fs::create_symlink(file.lexically_relative(to), link);
  }
}

}  // namespace

bool has_pathfinder(const Lock& lock) {
  return lock.platform.os == Os::linux && lock[Part::toolkit].is_wanted() &&
         std::ranges::count(lock[Part::wheels].artifacts, "cuda-pathfinder", &Artifact::name) > 0;
}

void show_toolkit_to_pathfinder(const Lock& lock, const fs::path& root, const Catalog& catalog) {
  const fs::path toolkit = StackFolders{root}.cuda();
  const fs::path wheels = site_packages(lock, root) / "nvidia";
  const int major =
      Version::leading(lock[Part::toolkit].versions.at("cuda")).value_or(Version()).part(0);
  // From CUDA 13, all of NVIDIA's wheels share one folder.
  const auto folder_of = [&](const std::string& own) {
    return wheels / (major < 13 ? own : fmt::format("cu{}/lib", major));
  };
  if (fs::create_directories(wheels)) write_file(wheels / own_folder_mark, "");
  for (const ToolkitComponent& component : catalog.components) {
    if (component.wheel.empty() || contains(lock[Part::wheels].provides, component.name)) continue;
    const std::string folder =
        replace_all(component.wheel.substr(component.wheel.find('-') + 1), "-", "_");
    link_libraries(toolkit / "lib64", component.name, folder_of(folder + "/lib"));
  }
  link_libraries(toolkit / "nvvm" / "lib64", "nvvm", folder_of("cuda_nvcc/nvvm/lib64"));
}

}  // namespace gpusetup
