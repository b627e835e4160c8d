#include "store/store.h"

#include <algorithm>
#include <semaphore>
#include <set>

#include "base/files.h"
#include "base/finding.h"
#include "base/parallel.h"
#include "download/follower.h"

namespace gpusetup {
namespace {

constexpr const char* tree_name = "tree";
constexpr const char* contents_name = "contents.json";

constexpr std::size_t parallel_downloads = 6;
/// Each unpacker holds its archive's dictionary in memory.
constexpr std::ptrdiff_t most_unpackers = 4;

/// Artifacts with one digest stay together, so that no two threads write the same file.
std::vector<std::vector<Artifact>> largest_first(const std::vector<Artifact>& artifacts) {
  std::map<std::string, std::vector<Artifact>> by_digest;
  for (const Artifact& artifact : artifacts) by_digest[artifact.digest.hex].push_back(artifact);
  std::vector<std::vector<Artifact>> groups;
  groups.reserve(by_digest.size());
  for (auto& [digest, group] : by_digest) groups.push_back(std::move(group));
  std::ranges::stable_sort(groups, std::greater(),
                           [](const auto& group) { return group.front().size.value_or(0); });
  return groups;
}

class UnpackingTurn {
 public:
  UnpackingTurn() { turns().acquire(); }
  UnpackingTurn(const UnpackingTurn&) = delete;
  UnpackingTurn& operator=(const UnpackingTurn&) = delete;
  ~UnpackingTurn() { turns().release(); }

 private:
  static std::counting_semaphore<>& turns() {
    static std::counting_semaphore<> left(most_unpackers);
    return left;
  }
};

}  // namespace

fs::path Store::folder_of(const Artifact& artifact) const {
  const char* suffix = artifact.layout == Layout::rooted ? "-rooted" : "";
  if (artifact.layout == Layout::installer) suffix = "-installer";
  if (artifact.layout == Layout::installer_with_profilers) suffix = "-profilers";
  return home_.store() / (artifact.digest.hex + suffix);
}

bool Store::has(const Artifact& artifact) const {
  return artifact.is_known() &&
         (fs::exists(file_of(artifact)) ||
          (artifact.layout != Layout::none && fs::exists(folder_of(artifact))));
}

bool Store::can_have(Artifact artifact) const {
  artifact.url.clear();
  return has(artifact) || fetcher_.locate(artifact).ok();
}

fs::path Store::tree_of(const Artifact& artifact) const { return folder_of(artifact) / tree_name; }

void Store::for_each_entry(const Artifact& artifact, const EachEntry& visit) const {
  read_entries(folder_of(artifact) / contents_name, visit);
}

bool Store::has_whole_tree(const Artifact& artifact, Scrutiny scrutiny) const {
  try {
    const fs::path folder = folder_of(artifact);
    const auto contents = load_contents(folder / contents_name);
    return contents && find_damage(folder / tree_name, *contents, scrutiny).empty();
  } catch (const Failure&) {
    return false;  // Its record is damaged, and the download gives a new one.
  }
}

void Store::draft_tree(const Artifact& artifact, const fs::path& draft) const {
  const auto unpack_afresh = [&](const auto& file) {
    const UnpackingTurn turn;
    platform::remove_tree(draft);
    write_file(draft / contents_name,
               to_text(unpack(file, artifact.layout, draft / tree_name, progress_)));
  };
  Follower follower([&](const ByteSource& bytes) {
    unpack_afresh(ArrivingFile{artifact.file_name, artifact.size, bytes});
  });
  const fs::path file = fetcher_.fetch(artifact, follower);
  if (!follower.wait()) unpack_afresh(file);
  progress_.log("unpacked " + artifact.file_name);
}

/// All together, so that the disk is waited for once.
void Store::publish(const fs::path& drafts) const {
  const std::vector<fs::path> trees = list_folder(drafts);
  if (trees.empty()) return;
  platform::sync_tree(drafts);
  fs::create_directories(home_.store());
  for (const fs::path& draft : trees) {
    const fs::path folder = home_.store() / draft.filename();
    if (fs::exists(folder)) platform::move(folder, draft.string() + "-damaged");
    platform::move(draft, folder);
  }
}

void Store::acquire(const std::vector<Artifact>& artifacts, Scrutiny scrutiny) {
  if (artifacts.empty()) return;
  const auto groups = largest_first(artifacts);
  const ScratchFolder drafts(home_.scratch());
  const auto acquire_group = [&](std::size_t index) {
    for (const Artifact& artifact : groups[index]) {
      const fs::path draft = drafts.path() / folder_of(artifact).filename();
      if (artifact.layout == Layout::none) {
        fetcher_.fetch(artifact);
      } else if (!has_whole_tree(artifact, scrutiny) && !fs::exists(draft)) {
        draft_tree(artifact, draft);
      }
    }
  };
  parallel_for(groups.size(), parallel_downloads, acquire_group, [&] { fetcher_.cancel(); });
  publish(drafts.path());
}

void Store::keep_only(const std::vector<Artifact>& artifacts) const {
  std::set<fs::path> kept;
  for (const Artifact& artifact : artifacts) {
    kept.insert(folder_of(artifact));
    kept.insert(file_of(artifact).parent_path());
  }
  for (const fs::path& parent : {home_.store(), home_.downloads()}) {
    for (const fs::path& folder : list_folder(parent)) {
      // What is not named by a hash was put there by the user.
      const std::string name = folder.filename().string();
      const bool is_ours = std::min(name.find_first_not_of("0123456789abcdef"), name.size()) >= 32;
      if (is_ours && fs::is_directory(folder) && !kept.contains(folder)) {
        platform::remove_tree(folder);
      }
    }
  }
}

}  // namespace gpusetup
