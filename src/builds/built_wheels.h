// The wheels that a home has built, by the hash of their inputs, and each generation's list of
// them.
#pragma once

#include "lock/lock.h"
#include "store/generation.h"
#include "store/store.h"

namespace gpusetup {

/// A built wheel is kept as any download is. This is the index that leads to it.
class BuiltWheels {
 public:
  BuiltWheels(const Home& home, Store& store) : folder_(home.root() / "builds"), store_(store) {}

  /// The wheel of these inputs that loads on `glibc`, if the home has one, or else the mirror has
  /// one that the lock names.
  [[nodiscard]] std::optional<BuiltWheel> find(const std::string& key, const Lock& lock,
                                               const std::optional<Version>& glibc) const;
  /// Whether its file is intact, or can be had again.
  [[nodiscard]] bool is_usable(const BuiltWheel& wheel) const;
  /// Moves a wheel's file among the downloads.
  [[nodiscard]] Artifact take_in(const std::filesystem::path& file) const;
  void add(const BuiltWheel& wheel) const;
  /// Forgets each wheel that is not among these.
  void keep_only(const std::vector<Artifact>& wheels) const;

 private:
  [[nodiscard]] std::optional<BuiltWheel> read(const std::filesystem::path& file) const;

  std::filesystem::path folder_;
  Store& store_;
};

/// One source package or folder of a generation.
struct PackageBuild {
  std::string source;  ///< The hash of its archive, or the path of its folder.
  std::string folder_digest;
  std::string in_place;  ///< For an editable package, the folder that holds its compiled files.
  std::optional<BuiltWheel> wheel;  ///< Nothing if its build failed.
  std::string targets;              ///< The stack's at the time; empty if it has no GPU code.
};

/// None for a generation of an earlier release, or if the list is damaged.
[[nodiscard]] std::vector<PackageBuild> load_builds(const Generation& generation);
void save_builds(const Generation& generation, const std::vector<PackageBuild>& builds);

/// What the lock's GPU code is built for, as text to compare.
[[nodiscard]] std::string targets_text(const Lock& lock);
/// False if the cards, or the sources in a folder, have changed since the generation was built.
[[nodiscard]] bool builds_are_current(const Generation& generation, const Lock& lock);

}  // namespace gpusetup
