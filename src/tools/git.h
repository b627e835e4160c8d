// Asks git about a project's history, and turns a requirement's repository into a file.
#pragma once

#include <filesystem>

#include "draft/project_date.h"
#include "store/store.h"

namespace gpusetup {

/// pip's `git+URL@REVISION#subdirectory=FOLDER`. In a lock the revision is a commit, and the part
/// after `#` also has the revision that was asked for, and whether the install is editable.
struct GitAddress {
  std::string repository;
  std::string revision;
  std::string subdirectory;
  std::string egg;  ///< The package's name, as older files give it.
  std::string asked;
  bool is_editable = false;

  [[nodiscard]] static GitAddress parse(const std::string& text);
  [[nodiscard]] std::string text() const;
};

/// Knows nothing if git is missing, or if the first of the files is in no repository.
[[nodiscard]] History read_history(const std::vector<std::filesystem::path>& files,
                                   const Variables& environment);

/// Puts an archive of the revision, with its submodules, among the downloads. The same commit
/// always gives the same bytes. A branch is taken as it was on `as_of`. Fails with exit code 4.
[[nodiscard]] Artifact archive_repository(GitAddress address, std::optional<Date> as_of,
                                          const Home& home, const Fetcher& fetcher);

}  // namespace gpusetup
