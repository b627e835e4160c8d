#include "install/wheels.h"

#include <fmt/format.h>
#include <algorithm>
#include <functional>
#include <mutex>
#include <set>

#include "base/collections.h"
#include "base/files.h"
#include "base/finding.h"
#include "base/parallel.h"
#include "environment/folders.h"
#include "install/python_scripts.h"

#include "packages/damage.h"
#include "packages/installed.h"

namespace gpusetup {

namespace {

/// The folders of a wheel's `.data`, as pip maps them, relative to `site-packages`.
std::map<std::string, std::string> data_folders(const Lock& lock, const fs::path& root,
                                                const std::string& package) {
  const CondaFolders python = StackFolders{root}.python();
  const fs::path site = site_packages(lock, root);
  fs::path headers = python.root / "include";
  if (python.os != Os::windows) {
    // Up to Python 3.7 the folder's name may end in "m".
    headers /= site.parent_path().filename();
    if (fs::exists(headers.string() + "m")) headers += "m";
  }
  const auto relative = [&](const fs::path& folder) {
    return folder.lexically_relative(site).generic_string() + "/";
  };
  return {{"purelib", ""},
          {"platlib", ""},
          {"data", relative(python.root)},
          {"scripts", relative(python.program_folders().back())},
          {"headers", relative(headers / package)}};
}

/// Puts one wheel's files in their places, and writes its metadata.
class WheelLinker {
 public:
  /// Called when a different file is at a place already, and is left there.
  using OnCollision = std::function<void(const fs::path& place)>;

  WheelLinker(const Artifact& wheel, const Store& store, const ScriptMaker& maker,
              std::map<std::string, std::string> data_folders, fs::path site,
              OnCollision on_collision)
      : wheel_(wheel),
        store_(store),
        maker_(maker),
        data_folders_(std::move(data_folders)),
        site_(std::move(site)),
        tree_(store.tree_of(wheel)),
        on_collision_(std::move(on_collision)) {}

  /// With `contested`, this is a second run, which takes those places and touches no other.
  void run(const std::set<fs::path>* contested) {
    contested_ = contested;
    find_metadata();
    for (const EntryPoint& point :
         read_entry_points(try_read_file(tree_ / metadata_ / "entry_points.txt").value_or(""))) {
      const std::string path = data_folders_.at("scripts") + program_file(point.name);
      if (!written_.contains(path)) write(path, maker_.command(point), true);
    }
    write(metadata_ + "/INSTALLER", std::string(own_installer) + "\n", false);
    for (const char* name : {"RECORD", programs_file, checksums_file}) {
      written_.insert(metadata_ + "/" + name);
    }
    store_.for_each_entry(wheel_, [&](const std::string& stored, const TreeEntry& entry) {
      if (entry.kind == TreeEntry::Kind::file) add(stored, entry);
    });
    if (!programs_.empty()) write(metadata_ + "/" + programs_file, programs_, false);
    if (!checksums_.empty()) write(metadata_ + "/" + checksums_file, checksums_, false);
    if (contested_ != nullptr) return;
    record_ += RecordedFile{metadata_ + "/RECORD"}.line();
    platform::remove_tree(site_ / metadata_ / "RECORD");
    write_file(site_ / metadata_ / "RECORD", record_);
  }

 private:
  void find_metadata() {
    for (const InstalledPackage& package : list_packages(tree_)) {
      if (package.metadata.extension() == ".dist-info" &&
          fs::exists(package.metadata / "METADATA") &&
          normalized_name(package.name) == normalized_name(wheel_.name)) {
        metadata_ = package.metadata.filename().string();
      }
    }
    if (metadata_.empty()) throw BadArchive(fmt::format("it has no metadata of `{}`", wheel_.name));
  }

  void add(const std::string& stored, TreeEntry entry) {
    std::string path = stored;
    bool is_script = false;
    if (const auto [top, inside] = split_root(stored); top.ends_with(".data") && !inside.empty()) {
      const auto [kind, rest] = split_root(inside);
      if (!data_folders_.contains(kind) || rest.empty()) {
        throw BadArchive(fmt::format("`{}` is in no folder that a wheel may have", stored));
      }
      path = data_folders_.at(kind) + rest;
      is_script = kind == "scripts";
    }
    if (written_.contains(path)) return;
    const fs::path source = tree_ / stored;
    if (is_script && InputFile(source).read().starts_with("#!python")) {
      return write(path, maker_.with_interpreter(read_file(source)), true);
    }
    // A new mode would reach every stack that shares the file.
    const bool needs_copy = is_script && !entry.executable && !platform::is_windows();
    entry.executable = entry.executable || needs_copy;
    put(path, entry, hash_of(stored, entry), [&](const fs::path& place) {
      if (!needs_copy) return link_or_copy(source, place);
      return create(place, true, [&] { copy_writable(source, place); });
    });
  }

  void write(const std::string& path, const std::string& bytes, bool executable) {
    written_.insert(path);
    const TreeEntry entry{
        .sha256 = sha256_of(bytes), .size = bytes.size(), .executable = executable};
    put(path, entry, hash_of(path, entry), [&](const fs::path& place) {
      return create(place, executable, [&] { write_file(place, bytes); });
    });
  }

  /// Creates the name before the content, so that no write can go through another wheel's link.
  static bool create(const fs::path& place, bool executable, const std::function<void()>& fill) {
    if (!platform::create_new_file(place)) return false;
    fill();
    mark_untouched(place);
    fs::permissions(place, static_cast<fs::perms>(executable ? 0755 : 0644));
    return true;
  }

  /// For RECORD. Where the store has none, the wheel's own RECORD gives it, as it does to pip.
  std::string hash_of(const std::string& stored, const TreeEntry& entry) {
    if (!entry.crc64) return Digest{"sha256", entry.sha256}.record_text();
    if (!own_record_) own_record_ = InstalledPackage{.metadata = tree_ / metadata_}.files();
    const auto listed = std::ranges::find(*own_record_, stored, &RecordedFile::path);
    const bool is_listed = listed != own_record_->end() && listed->hash.starts_with("sha256=") &&
                           parse_number(listed->size).value_or(entry.size) == entry.size;
    return is_listed ? listed->hash : hash_file(tree_ / stored).record_text();
  }

  /// `make` returns false if the place is taken.
  void put(const std::string& path, const TreeEntry& entry, const std::string& hash,
           const std::function<bool(const fs::path&)>& make) {
    const fs::path place =
        path.starts_with("..") ? (site_ / path).lexically_normal() : site_ / path;
    if (contested_ == nullptr) {
      if (fs::path folder = place.parent_path(); folder != last_folder_) {
        fs::create_directories(folder);
        last_folder_ = std::move(folder);
      }
      if (!make(place) && !is_intact(place, entry, IntegrityCheck::hashes)) on_collision_(place);
    } else if (contested_->contains(place)) {
      fs::remove(place);
      make(place);
    }
    const std::string line = RecordedFile{path, hash, std::to_string(entry.size)}.line();
    record_ += line;
    if (entry.crc64) checksums_ += fmt::format("{} {}", *entry.crc64, line);
    if (entry.executable) programs_ += path + "\n";
  }

  const Artifact& wheel_;
  const Store& store_;
  const ScriptMaker& maker_;
  std::map<std::string, std::string> data_folders_;
  fs::path site_;
  fs::path tree_;
  OnCollision on_collision_;
  const std::set<fs::path>* contested_ = nullptr;
  std::string metadata_;
  std::set<std::string> written_;  ///< These win over the wheel's own files of the same path.
  fs::path last_folder_;
  std::string record_;
  std::string programs_;
  std::string checksums_;
  std::optional<std::vector<RecordedFile>> own_record_;
};

}  // namespace

void link_wheels(const Lock& lock, const fs::path& root, std::vector<Artifact> wheels,
                 const Store& store, const fs::path& draft) {
  std::erase_if(wheels, std::not_fn(is_wheel));
  const ScriptMaker maker(StackFolders{root}.python(), site_packages(lock, root));
  if (draft.empty()) {  // conda has brought a few packages, such as setuptools.
    Strings names;
    for (const Artifact& wheel : wheels) names.push_back(wheel.name);
    uninstall_packages(lock, root, names);
  }
  const auto link = [&](const Artifact& wheel, const WheelLinker::OnCollision& on_collision,
                        const std::set<fs::path>* only) {
    try {
      WheelLinker(wheel, store, maker, data_folders(lock, root, wheel.name),
                  site_packages(lock, draft.empty() ? root : draft), on_collision)
          .run(only);
    } catch (const BadArchive& error) {
      fail(Exit::install, {.code = "install-failed",
                           .summary = fmt::format("could not install `{}`", wheel.file_name),
                           .cause = error.what(),
                           .remedy = "choose another version of it, and tell its makers"});
    }
  };

  // Which wheel reaches a place first is chance, so any collision is settled in order afterwards.
  std::vector<const Artifact*> largest_first;
  largest_first.reserve(wheels.size());
  for (const Artifact& wheel : wheels) largest_first.push_back(&wheel);
  std::ranges::stable_sort(largest_first, std::greater(),
                           [](const Artifact* wheel) { return wheel->size.value_or(0); });
  std::mutex mutex;
  std::set<fs::path> contested;
  parallel_for(wheels.size(), processor_count(), [&](std::size_t index) {
    link(
        *largest_first[index],
        [&](const fs::path& place) {
          const std::lock_guard guard(mutex);
          contested.insert(place);
        },
        nullptr);
  });
  if (contested.empty()) return;
  for (const Artifact& wheel : wheels) link(wheel, {}, &contested);
}

void uninstall_packages(const Lock& lock, const fs::path& root, const Strings& names) {
  const fs::path prefix = StackFolders{root}.python().root;
  const fs::path site = site_packages(lock, root);
  for (const InstalledPackage& package : list_packages(site)) {
    const auto is_named = [&](const std::string& name) {
      return normalized_name(name) == normalized_name(package.name);
    };
    if (std::ranges::none_of(names, is_named)) continue;
    for (const RecordedFile& file : package.files()) {
      if (is_within(package.place_of(file), prefix)) {
        remove_with_empty_folders(package.place_of(file), site);
      }
    }
    for (const std::string& path : conda_files_of(prefix, package)) {
      remove_with_empty_folders(prefix / path, site);
    }
    platform::remove_tree(package.metadata);
  }
}

}  // namespace gpusetup
