// How generations are deleted, and how what gpusetup did not create is saved from that.
#include <fmt/core.h>

#include <algorithm>

#include "base/collections.h"
#include "base/files.h"
#include "plan/folders.h"
#include "store/contents.h"
#include "store/stacks.h"

namespace gpusetup {
namespace {

/// The folders that other programs fill, for which there is no list of files.
bool is_filled_by_tools(const fs::path& path) {
  const StackFolders folders;
  return contains(std::vector<fs::path>{".gpusetup", folders.python().root, folders.compiler(),
                                        folders.java().root, folders.opencl_runtime().parent_path(),
                                        folders.sample_programs()},
                  path) ||
         path.filename() == "__pycache__";
}

Strings find_foreign_files(const Generation& generation) {
  // Until it has a record, no user has been given it.
  if (!fs::exists(generation.record_file())) return {};
  Contents own;
  try {
    own = load_contents(generation.contents_file()).value_or(Contents());
  } catch (const Failure&) {
    // With no list to go by, every file may be the user's.
  }
  Strings foreign;
  for (fs::recursive_directory_iterator entry(generation.root), end; entry != end; ++entry) {
    const fs::path path = entry->path().lexically_relative(generation.root);
    if (is_filled_by_tools(path)) {
      entry.disable_recursion_pending();
    } else if (!fs::is_directory(entry->symlink_status()) && !own.contains(path.generic_string())) {
      foreign.push_back(path.generic_string());
    }
  }
  return foreign;
}

/// The folder of records marks a generation as gpusetup's, so it goes last.
void delete_files(const Generation& generation) {
  for (const fs::path& entry : list_folder(generation.root)) {
    if (entry != generation.own_folder()) platform::remove_tree(entry);
  }
  platform::remove_tree(generation.root);
  std::error_code not_empty;
  fs::remove(generation.root.parent_path(), not_empty);
}

}  // namespace

std::vector<Generation> Stacks::generations(const std::string& name) const {
  std::vector<Generation> found;
  for (const fs::path& folder : list_folder(folder_ / name)) {
    const Generation each =
        generation(name, static_cast<int>(parse_number(folder.filename().string()).value_or(0)));
    if (each.number > 0 && each.root == folder && fs::is_directory(fs::symlink_status(folder)) &&
        (fs::exists(each.own_folder()) || fs::is_empty(folder))) {
      found.push_back(each);
    }
  }
  return found;
}

Findings Stacks::keep(const Generation& generation, const Strings& paths) const {
  const fs::path folder = kept_ / fmt::format("{}-{}", generation.name, generation.number);
  Strings moved;
  for (const std::string& path : paths) {
    if (!fs::exists(fs::symlink_status(generation.root / path))) continue;
    fs::path place = folder / path;
    while (fs::exists(fs::symlink_status(place))) place += "+";
    fs::create_directories(place.parent_path());
    platform::move(generation.root / path, place);
    moved.push_back(path);
  }
  if (moved.empty()) return {};
  return {{.code = "files-kept",
           .severity = Severity::warning,
           .summary = fmt::format("`{}` held {} that gpusetup did not write",
                                  generation.root.string(), counted(moved.size(), "file")),
           .cause = moved.front() + (moved.size() > 1 ? ", ..." : ""),
           .remedy = fmt::format("see `{}`, which gpusetup never deletes", folder.string())}};
}

Findings Stacks::discard(const Generation& generation) const {
  Findings findings;
  try {
    findings = keep(generation, find_foreign_files(generation));
    delete_files(generation);
  } catch (const fs::filesystem_error& error) {
    findings.push_back(
        {.code = "files-left",
         .severity = Severity::warning,
         .summary = fmt::format("some files of `{}` could not be deleted", generation.name),
         .cause = describe(error),
         .remedy = "end the programs that run in the stack, then run `gpusetup gc`"});
  }
  return findings;
}

Findings Stacks::begin(const Generation& generation) const {
  Findings findings;
  if (fs::exists(generation.root)) {
    findings = keep(generation, find_foreign_files(generation));
    delete_files(generation);
  }
  fs::create_directories(generation.own_folder());
  return findings;
}

void Stacks::abandon(const Generation& generation) const {
  try {
    // The switch can have been made and still have failed, in the wait for the disk.
    if (state(generation.name).current != generation.number) delete_files(generation);
  } catch (const std::exception&) {
    // What is left over goes with the next apply or gc.
  }
}

Findings Stacks::discard_old() const {
  Findings findings;
  for (const fs::path& stack : list_folder(folder_)) {
    if (!fs::is_directory(stack)) continue;
    const std::string name = stack.filename().string();
    const State kept = state(name);
    for (const Generation& each : generations(name)) {
      if (each.number != kept.current && each.number != kept.previous) {
        append(findings, discard(each));
      }
    }
  }
  return findings;
}

}  // namespace gpusetup
