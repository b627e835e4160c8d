#pragma once

#include <filesystem>
#include <mutex>
#include <set>

#include "download/fetcher.h"
#include "store/contents.h"
#include "store/home.h"

namespace gpusetup {

/// Downloads and unpacked trees, by hash, shared by all stacks of a home.
class Store {
 public:
  Store(Home home, Fetcher& fetcher, Progress& progress)
      : home_(std::move(home)), fetcher_(fetcher), progress_(progress) {}

  /// Downloads in parallel what is not here yet, and unpacks each archive while it arrives. A
  /// tree that is here is first checked with `integrity`, and unpacked again if it is damaged.
  /// Calls for different files may run at once.
  void acquire(const std::vector<Artifact>& artifacts,
               IntegrityCheck integrity = IntegrityCheck::dates);
  using ChooseCheck = std::function<IntegrityCheck(const Artifact&)>;
  void acquire(const std::vector<Artifact>& artifacts, const ChooseCheck& integrity_of);

  /// Whether `acquire` would have nothing to download for the artifact.
  [[nodiscard]] bool has(const Artifact& artifact) const;
  /// Whether the artifact is here or in the mirror, so that its own URL is not needed.
  [[nodiscard]] bool can_have(Artifact artifact) const;
  [[nodiscard]] std::filesystem::path file_of(const Artifact& artifact) const {
    return fetcher_.path_of(artifact);
  }
  [[nodiscard]] std::filesystem::path tree_of(const Artifact& artifact) const;
  void for_each_entry(const Artifact& artifact, const EachEntry& visit) const;

  /// Whether `acquire` found the artifact's tree damaged, as is any generation that links to it.
  [[nodiscard]] bool was_damaged(const Artifact& artifact) const;
  [[nodiscard]] bool has_found_damage() const;

  /// Deletes every download and tree that is not of one of `artifacts`, or one of `other_trees`.
  void keep_only(const std::vector<Artifact>& artifacts,
                 const std::vector<std::filesystem::path>& other_trees) const;
  /// The bytes of those downloads that are also here unpacked.
  [[nodiscard]] std::uint64_t size_of_unpacked_downloads() const;
  /// Deletes each download whose every use, among `artifacts`, has a tree with the right hashes.
  void delete_unpacked_downloads(const std::vector<Artifact>& artifacts) const;

 private:
  [[nodiscard]] std::filesystem::path folder_of(const Artifact& artifact) const;
  [[nodiscard]] bool has_intact_tree(const Artifact& artifact, IntegrityCheck integrity) const;
  void draft_tree(const Artifact& artifact, const std::filesystem::path& draft) const;
  void share_intact_files(const Artifact& artifact, const std::filesystem::path& draft) const;
  void publish(const std::filesystem::path& drafts);

  Home home_;
  Fetcher& fetcher_;
  Progress& progress_;
  mutable std::mutex mutex_;
  std::set<std::filesystem::path> replaced_;
};

}  // namespace gpusetup
