#include "install/dll_folders.h"

#include <fmt/core.h>

#include "base/collections.h"
#include "base/files.h"
#include "base/json.h"
#include "environment/folders.h"
#include "packages/installed.h"

namespace gpusetup {

void tell_python_of_dlls(const Lock& lock, const fs::path& root, const ExtraFolders& extra) {
  if (lock.platform.os != Os::windows || !lock[Part::python].is_wanted()) return;
  const StackFolders folders{root};
  Strings places = extra.libraries;
  append(places, extra.programs);
  if (lock[Part::toolkit].is_wanted()) places.push_back((folders.cuda() / "bin").string());
  if (places.empty()) return;
  // Python reads the file in the user's code page, so it must be ASCII. As JSON writes other
  // letters, `json` reads them; a relative path seldom has any, and that import is then spared.
  Json relative = Json::array();
  for (const fs::path place : places) {
    relative.push_back(place.lexically_relative(folders.python().root).generic_string());
  }
  std::string list = relative.dump(-1, ' ', /*ensure_ascii=*/true);
  if (has(list, "\\u")) list = fmt::format("__import__('json').loads({})", Json(list).dump());
  update_file(site_packages(lock, root) / "gpusetup-dlls.pth",
              fmt::format("import os, sys; [os.add_dll_directory(folder) for folder in "
                          "(os.path.abspath(os.path.join(sys.prefix, way)) for way in {}) "
                          "if hasattr(os, 'add_dll_directory') and os.path.isdir(folder)]\n",
                          list));
}

}  // namespace gpusetup
