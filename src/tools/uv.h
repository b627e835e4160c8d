#pragma once

#include <filesystem>

#include "environment/folders.h"
#include "lock/lock.h"
#include "tools/micromamba.h"
#include "tools/pip_settings.h"

namespace gpusetup {

/// A package whose requirements uv is told, since it cannot find them out itself.
struct DescribedPackage {
  std::string pin;  ///< "name==version"
  Strings requirements;
};

struct WheelQuery {
  Version python;
  Strings requirements;
  Strings constraints;
  Strings overrides;
  Strings excluded;  ///< Packages that are left out, whatever requires them.

  std::string index;  ///< In place of the user's default index.
  Strings extra_indexes;
  Strings find_links;
  std::map<std::string, std::string> package_indexes;  ///< Packages that come from one index alone.
  std::string framework_index;
  /// The only packages that come from `framework_index`. If the list is empty, that index is
  /// searched first for every package.
  Strings from_framework_index;
  bool no_index = false;

  bool prereleases = false;
  Strings only_binary;
  Strings no_binary;
  std::optional<Date> as_of;  ///< Files that were published after this day are hidden.
  std::map<std::string, std::optional<Date>>
      own_dates;                    ///< For packages with another day, or none.
  std::vector<Artifact> installed;  ///< Versions to keep where possible.
  std::vector<DescribedPackage> described;
  std::map<std::string, Strings> hashes;  ///< Of a package's files, one with such a hash is taken.
  bool alone = false;                     ///< Skip dependencies, like pip's `--no-deps`.
  bool lowest = false;                    ///< Take the oldest release that each requirement admits.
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
  std::optional<PipSettings> pip_settings_;
  std::vector<DescribedPackage> described_;
};

}  // namespace gpusetup
