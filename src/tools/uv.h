#pragma once

#include <filesystem>

#include "plan/folders.h"
#include "tools/micromamba.h"
#include "tools/pip_settings.h"

namespace gpusetup {

struct WheelQuery {
  Version python;
  Strings requirements;
  Strings constraints;
  std::string index;            ///< In place of the user's default index.
  std::string framework_index;  ///< Searched before it.
  std::string find_links;
  std::vector<Artifact> installed;  ///< Versions to stay with where possible.
  bool alone = false;               ///< Without what the requirements depend on.
};

/// Chooses and installs Python packages with uv. It can resolve for a Python that is not
/// installed, and reads wheels' metadata without downloading them.
class Uv {
 public:
  Uv(Home home, const FetchSettings& settings, Micromamba& micromamba, Store& store,
     Progress& progress)
      : home_(std::move(home)),
        settings_(settings),
        micromamba_(micromamba),
        store_(store),
        progress_(progress) {}

  /// Fails with exit code 4 if an index cannot be read.
  [[nodiscard]] Solution solve(const WheelQuery& query, const Machine& machine);
  /// The packages must be in the store. Fails with exit code 5.
  void install(const std::filesystem::path& interpreter, const Version& python,
               const std::vector<Artifact>& packages, const Variables& stack_variables);

 private:
  /// An environment with uv, and with a Python and pip for it to use; made at first need.
  [[nodiscard]] CondaFolders programs();
  void fetch_from_index(const CondaFolders& folders);
  [[nodiscard]] PipSettings pip_settings();

  Home home_;
  const FetchSettings& settings_;
  Micromamba& micromamba_;
  Store& store_;
  Progress& progress_;
};

}  // namespace gpusetup
