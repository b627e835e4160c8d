#include "install/source_packages.h"

#include <fmt/core.h>

#include "archive/unpack.h"
#include "environment/folders.h"
#include "environment/shell.h"
#include "recipe/requirement.h"
#include "tools/pip_build.h"

namespace gpusetup {

void install_source_packages(const std::vector<Artifact>& packages, const fs::path& root,
                             const Variables& variables, const Toolbox& tools,
                             const fs::path& prefix) {
  const fs::path python = StackFolders{root}.python().interpreter();
  Strings archives;
  for (const Artifact& package : packages) {
    if (!is_git_address(package.url)) archives.push_back(tools.store.file_of(package).string());
  }
  build_packages(python, archives, "the Python packages that have no wheel", variables, tools.home,
                 prefix);
  for (const Artifact& package : packages) {
    if (!is_git_address(package.url)) continue;
    const GitAddress address = GitAddress::parse(package.url);
    const ScratchFolder scratch(tools.home.scratch());
    // The hash in the folder's name tells later that this package is the recipe's, and not the
    // user's.
    const fs::path folder =
        (address.is_editable ? root / "src" : scratch.path()) / package.digest.hex;
    if (!fs::exists(folder)) {
      (void)unpack(tools.store.file_of(package), Layout::rooted, folder, tools.progress);
    }
    Variables own = variables;
    // The archive has no `.git` for a build to read a version from.
    own.emplace("SETUPTOOLS_SCM_PRETEND_VERSION", "0+g" + address.revision.substr(0, 12));
    const std::string path =
        (address.subdirectory.empty() ? folder : folder / address.subdirectory).string();
    build_packages(python, {(address.is_editable ? "--editable=" : "") + path},
                   "`" + package.name + "`", own, tools.home, prefix);
  }
}

Findings install_folders(const Lock& lock, const fs::path& root, const Variables& variables,
                         const Toolbox& tools) {
  Findings findings;
  for (const LocalFolder& folder : lock.folders) {
    try {
      build_packages(StackFolders{root}.python().interpreter(),
                     {(folder.is_editable ? "--editable=" : "") + folder.path},
                     "`" + folder.path + "`", variables, tools.home);
    } catch (const Failure& failure) {
      if (!folder.is_optional) throw;
      findings.push_back(not_honoured(
          "", fmt::format("the project's own package in `{}` is not installed", folder.path),
          failure.findings().front().cause,
          fmt::format("its code still runs from that folder. To try again, run `gpusetup run {} -- "
                      "pip install -e {}`",
                      lock.name, as_typed(folder.path))));
    }
  }
  return findings;
}

}  // namespace gpusetup
