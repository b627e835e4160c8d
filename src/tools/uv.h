#pragma once

#include <filesystem>

#include "environment/folders.h"
#include "lock/lock.h"
#include "tools/micromamba.h"
#include "tools/pip_settings.h"

namespace gpusetup {

struct WheelQuery {
  Version python;
  Strings requirements;
  Strings constraints;
  std::string index;  ///< In place of the user's default index.
  std::string framework_index;
  /// The only packages that come from `framework_index`. If the list is empty, that index is
  /// searched first for every package.
  Strings from_framework_index;
  std::string find_links;
  std::vector<Artifact> installed;  ///< Versions to keep where possible.
  bool alone = false;               ///< Skip dependencies, like pip's `--no-deps`.
};

/// Chooses Python packages with uv. It can resolve for a Python that is not
/// installed, and reads wheels' metadata without downloading them.
class Uv {
 public:
  Uv(Home home, const FetchSettings& settings, const Catalog& catalog, Micromamba& micromamba,
     Store& store, Progress& progress)
      : home_(std::move(home)),
        settings_(settings),
        catalog_(catalog),
        micromamba_(micromamba),
        store_(store),
        progress_(progress) {}

  /// Fails with exit code 4 if an index cannot be read.
  [[nodiscard]] Solution solve(const WheelQuery& query, const Machine& machine);
  /// The user's variables, less those that would point an installer at another Python or folder.
  [[nodiscard]] static Variables isolated(const Variables& users);

 private:
  /// An environment with the catalog's uv, and with a Python and pip for it to use; made at first
  /// need, and again when the catalog names another uv.
  [[nodiscard]] CondaFolders programs();
  [[nodiscard]] bool has_programs() const;
  /// The catalog's downloads for this system of the newest release of `component`.
  [[nodiscard]] std::vector<const Download*> pinned(const std::string& component) const;
  [[nodiscard]] std::string pinned_version() const;
  void fetch_from_index(const CondaFolders& folders);
  [[nodiscard]] PipSettings pip_settings();

  Home home_;
  const FetchSettings& settings_;
  const Catalog& catalog_;
  Micromamba& micromamba_;
  Store& store_;
  Progress& progress_;
};

}  // namespace gpusetup
