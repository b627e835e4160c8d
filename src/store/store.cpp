#include "store/store.h"

#include <algorithm>
#include <semaphore>
#include <set>

#include "base/files.h"
#include "base/finding.h"
#include "base/parallel.h"

namespace gpusetup {
namespace {

constexpr const char* tree_name = "tree";
constexpr const char* contents_name = "contents.json";

constexpr std::size_t parallel_downloads = 6;
/// Each unpacker holds its archive's dictionary in memory.
constexpr std::size_t most_unpackers = 4;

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

class Turn {
 public:
  explicit Turn(std::counting_semaphore<>& turns) : turns_(turns) { turns_.acquire(); }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { turns_.release(); }

 private:
  std::counting_semaphore<>& turns_;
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

StoredTree Store::tree_of(const Artifact& artifact) const {
  const fs::path folder = folder_of(artifact);
  return {folder / tree_name, load_contents(folder / contents_name).value_or(Contents())};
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

void Store::add_tree(const Artifact& artifact, const fs::path& file) const {
  const ScratchFolder scratch(home_.scratch());
  const fs::path draft = scratch.path() / "new";
  save_contents(draft / contents_name, unpack(file, artifact.layout, draft / tree_name, progress_));
  platform::sync_tree(draft);
  const fs::path folder = folder_of(artifact);
  fs::create_directories(home_.store());
  if (fs::exists(folder)) platform::move(folder, scratch.path() / "damaged");
  platform::move(draft, folder);
  progress_.say("unpacked " + artifact.file_name);
}

void Store::acquire(const std::vector<Artifact>& artifacts, Scrutiny scrutiny) {
  const auto groups = largest_first(artifacts);
  std::counting_semaphore<> unpackers(
      static_cast<std::ptrdiff_t>(std::min(processor_count(), most_unpackers)));
  const auto stop_others = [&] { fetcher_.cancel(); };
  parallel_for(
      groups.size(), parallel_downloads,
      [&](std::size_t index) {
        for (const Artifact& artifact : groups[index]) {
          if (artifact.layout == Layout::none) {
            fetcher_.fetch(artifact);
          } else if (!has_whole_tree(artifact, scrutiny)) {
            const fs::path file = fetcher_.fetch(artifact);
            const Turn turn(unpackers);
            add_tree(artifact, file);
          }
        }
      },
      stop_others);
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
