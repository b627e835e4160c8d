#include "install/repair.h"

#include <algorithm>

#include "base/collections.h"
#include "base/files.h"
#include "install/linker.h"
#include "install/source_packages.h"
#include "install/wheels.h"
#include "packages/condition.h"
#include "packages/damage.h"
#include "packages/executable_stack.h"
#include "packages/installed.h"
#include "store/outer_stacks.h"

namespace gpusetup {
namespace {

void put_in_place(const fs::path& draft, const fs::path& place) {
  fs::create_directories(place.parent_path());
  platform::move(draft, place);
}

/// Finds files or links that the user has put where a parent folder of `paths` should be.
Strings find_false_folders(const fs::path& root, const Strings& paths) {
  Strings found;
  for (const std::string& path : paths) {
    fs::path folder;
    for (const fs::path& name : fs::path(path).parent_path()) {
      folder /= name;
      const fs::file_status status = fs::symlink_status(root / folder);
      if (fs::is_directory(status)) continue;
      if (fs::exists(status)) add_once(found, folder.generic_string());
      break;
    }
  }
  return found;
}

Findings repair_links(const Generation& generation, const Lock& lock, Toolbox& tools) {
  if (!lock.links_files()) return {};
  const fs::path& root = generation.root;
  const auto listed = try_load_contents(generation.contents_file());
  if (listed && find_damage(root, *listed, IntegrityCheck::hashes).empty()) return {};

  std::vector<Artifact> archives = lock.artifacts();
  std::erase_if(archives, [](const Artifact& file) { return file.layout == Layout::none; });
  // An edit through a hard link changes the store's copy too.
  tools.store.acquire(archives, IntegrityCheck::hashes);
  const ScratchFolder draft(generation.own_folder());
  const Contents contents = link_files(lock, tools.store, draft.path());

  const Stacks stacks(tools.home);
  Strings damaged = find_damage(root, contents, IntegrityCheck::hashes);
  Findings findings = stacks.keep(generation, find_false_folders(root, damaged));
  if (!findings.empty()) damaged = find_damage(root, contents, IntegrityCheck::hashes);
  Strings edited = damaged;
  std::erase_if(
      edited, [&](const std::string& path) { return has_content(root / path, contents.at(path)); });
  append(findings, stacks.keep(generation, edited));
  for (const std::string& path : damaged) {
    if (contents.at(path).kind == TreeEntry::Kind::folder) {
      fs::create_directories(root / path);
    } else {
      put_in_place(draft.path() / path, root / path);
    }
  }
  save_contents(generation, contents);
  return findings;
}

bool is_same_file(const fs::path& left, const fs::path& right) {
  const auto facts = platform::file_facts(right);
  return facts && facts->is_readable && facts->size == fs::file_size(left) &&
         has_rights(right,
                    {.executable = platform::file_facts(left).value_or(*facts).is_executable}) &&
         (fs::equivalent(left, right) || hash_file(left) == hash_file(right));
}

/// Installs the wheels in a scratch folder, and takes from there the files that differ.
Findings repair_wheels(const Generation& generation, const Lock& lock, const Machine& host,
                       Toolbox& tools) {
  const Record record = generation.record();
  const PackageDamage damage =
      find_package_damage(lock, generation.root, record.python_packages, IntegrityCheck::hashes);
  if (damage.wheels.empty()) return {};
  tools.store.acquire(damage.wheels, IntegrityCheck::hashes);
  const ScratchFolder draft(generation.own_folder());
  const fs::path prefix = StackFolders{draft.path()}.python().root;
  link_wheels(lock, generation.root, damage.wheels, tools.store, draft.path());
  if (!std::ranges::all_of(damage.wheels, is_wheel)) {
    // A build's inputs are in the whole lock, of which the caller may have given a part.
    SourceInstaller(
        lock_of(generation).value_or(lock), generation, host, tools,
        record.environment.applied_to(outside_stacks(tools.fetcher.settings().environment)),
        draft.path())
        .install_packages(damage.wheels);
  }
  if (refuses_executable_stacks(host)) clear_executable_stacks(site_packages(lock, draft.path()));

  Strings edited;
  for (const fs::path& file : damage.edited) {
    edited.push_back(file.lexically_relative(generation.root).generic_string());
  }
  Findings findings = Stacks(tools.home).keep(generation, edited);
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(prefix)) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  // A package counts as installed once its metadata is there, so that goes last.
  move_to_front(files, [](const fs::path& file) { return !has(file.string(), ".dist-info"); });
  const std::vector<InstalledPackage> drafted = list_packages(site_packages(lock, draft.path()));
  for (const InstalledPackage& package : drafted) {
    if (package.installer() != own_installer) continue;
    // uv and pip, which installed for earlier releases, left files that the new RECORD may not
    // list.
    for (const char* name : {"direct_url.json", "REQUESTED", "uv_cache.json"}) {
      fs::remove(site_packages(lock, generation.root) / package.metadata.filename() / name);
    }
  }
  for (const fs::path& file : files) {
    const fs::path place = generation.root / file.lexically_relative(draft.path());
    if (!is_same_file(file, place)) put_in_place(file, place);
  }
  for (const InstalledPackage& package : drafted) {
    settle_wheel_list(
        {.metadata = site_packages(lock, generation.root) / package.metadata.filename()});
  }
  return findings;
}

/// The lock with fewer wheels, so that the others are not hashed.
Lock with_only_wheels(Lock lock, const std::function<bool(const Artifact&)>& is_kept) {
  if (Part* wheels = lock.find(Part::wheels)) {
    std::erase_if(wheels->artifacts, std::not_fn(is_kept));
  }
  return lock;
}

}  // namespace

Findings repair(const Generation& generation, const Lock& lock, const Machine& host,
                Toolbox& tools) {
  ScratchFolder::clear_leftovers(generation.own_folder());
  Findings findings = repair_links(generation, lock, tools);
  append(findings, repair_wheels(generation, lock, host, tools));
  platform::sync_tree(generation.root);
  append(findings, repair_sharing_generations(generation, host, tools));
  return findings;
}

Findings repair_sharing_generations(const Generation& done, const Machine& host, Toolbox& tools) {
  if (!tools.store.has_found_damage()) return {};
  const auto was_damaged = [&](const Artifact& file) { return tools.store.was_damaged(file); };
  Findings findings;
  for (const Generation& other : Stacks(tools.home).all()) {
    try {
      const auto lock = other.root == done.root ? std::nullopt : lock_of(other);
      if (!lock || std::ranges::none_of(lock->artifacts(), was_damaged)) continue;
      // Mark the generation as failed until the repair ends, so that a failed repair shows.
      const Status status = other.record().status;
      other.set_status(Status::failed);
      append(findings, repair_links(other, *lock, tools));
      append(findings, repair_wheels(other, with_only_wheels(*lock, was_damaged), host, tools));
      platform::sync_tree(other.root);
      other.set_status(status);
    } catch (const Failure& failure) {  // Another stack's trouble must not stop this one.
      findings.push_back(as_warning(failure.findings().front()));
    }
  }
  return findings;
}

Findings keep_conda_edits(const Generation& generation, const Home& home) {
  const auto lock = lock_of(generation);
  if (!lock) return {};
  const Lock without_wheels =
      with_only_wheels(*lock, [](const Artifact& /*wheel*/) { return false; });
  const PackageDamage damage =
      find_package_damage(without_wheels, generation.root, {}, IntegrityCheck::hashes);
  return Stacks(home).keep(generation, damage.edited_of_conda, Stacks::Keep::by_copying);
}

}  // namespace gpusetup
