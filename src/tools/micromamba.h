#pragma once

#include <filesystem>
#include <optional>

#include "catalog/catalog.h"
#include "machine/machine.h"
#include "store/store.h"
#include "tools/conda_channel.h"
#include "tools/solution.h"

namespace gpusetup {

struct CondaQuery {
  Strings specs;
  Strings channels;             ///< For the releases that conda-forge does not have.
  std::optional<Version> cuda;  ///< The stack's. Without it, builds for a GPU are not chosen.
};

/// Asks micromamba to solve and to install. It downloads no package: the store does that.
class Micromamba {
 public:
  Micromamba(Home home, const FetchSettings& settings, const Catalog& catalog, Store& store)
      : home_(std::move(home)), settings_(settings), catalog_(catalog), store_(store) {}

  /// Fails with exit code 4 if the channel cannot be read.
  [[nodiscard]] Solution solve(const CondaQuery& query, const Machine& machine);
  /// The packages must be in the store. Fails with exit code 5.
  void create(const std::filesystem::path& prefix, const std::vector<Artifact>& packages);
  /// The catalog's: conda-forge's package, whose address is relative, and the bare program.
  [[nodiscard]] std::vector<Artifact> downloads_for(Platform platform) const;
  /// The micromamba download for this platform: one that the home or the mirror already has, or
  /// else the easiest to get.
  [[nodiscard]] Artifact download_for(Platform platform);
  /// Where conda-forge is for this user.
  [[nodiscard]] std::string channel_address();
  /// Whether PATH has a micromamba that is new enough to use in place of gpusetup's own.
  [[nodiscard]] bool is_on_path();

 private:
  /// The micromamba on PATH, or else the catalog's, downloaded and verified.
  [[nodiscard]] const std::filesystem::path& program();
  [[nodiscard]] const CondaChannel& channel();
  [[nodiscard]] Variables environment() const;
  [[nodiscard]] platform::Command solver(const CondaQuery& query, const Machine& machine,
                                         const std::filesystem::path& scratch);

  Home home_;
  const FetchSettings& settings_;
  const Catalog& catalog_;
  Store& store_;
  std::optional<std::filesystem::path> program_;
  std::optional<CondaChannel> channel_;
};

}  // namespace gpusetup
