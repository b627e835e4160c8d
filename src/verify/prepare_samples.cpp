// Sources are copied because they may be read-only, and so that nvcc and make, which build shell
// commands from their arguments, never see a path of the user's.
#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "environment/folders.h"
#include "verify/program.h"
#include "verify/samples.h"

namespace gpusetup {
namespace {

void copy_files(const fs::path& from, const fs::path& to, bool with_folders) {
  fs::create_directories(to);
  for (const fs::path& entry : list_folder(from)) {
    if (fs::is_regular_file(entry)) copy_writable(entry, to / entry.filename());
    if (with_folders && fs::is_directory(fs::symlink_status(entry))) {
      copy_files(entry, to / entry.filename(), true);
    }
  }
}

/// Deletes the products of an earlier build, which could be mistaken for this build's output.
void drop_products(const Program& program) {
  for (const fs::path& file : list_folder(program.folder)) {
    const fs::path name = file.filename();
    if (name.extension() == ".o" || name == "out" || name == "CMakeCache.txt" ||
        (name == program.name && !fs::is_directory(file))) {
      platform::remove_tree(file);
    }
  }
}

class Workshop {
 public:
  Workshop(const StackUnderTest& tested, const CheckRunner& runner, const SampleTree& tree,
           fs::path scratch)
      : tested_(tested), runner_(runner), tree_(tree), scratch_(std::move(scratch)) {
    if (tree.common.empty()) return;
    copy_files(tree.common, scratch_ / "common", false);
    if (platform::is_windows()) return;
    // Build files reach what the samples share by climbing out of their own folder.
    const fs::path shared =
        tree.common.filename() == "inc" ? tree.common.parent_path() : tree.common;
    top_ = shared.parent_path();
    fs::create_directories(scratch_ / "tree");
    for (const fs::path& folder : {shared, top_ / "cmake"}) {
      fs::create_directory_symlink(folder, scratch_ / "tree" / folder.filename());
    }
  }

  void take_in(Program& program) const {
    const fs::path& origin = tree_.samples.at(program.name);
    program.common_was = tree_.common.lexically_relative(origin).generic_string();
    for (const auto& [file, tool] :
         {std::pair("CMakeLists.txt", "cmake"), std::pair("Makefile", "make")}) {
      const auto text = try_read_file(origin / file);
      if (!text) continue;
      program.oldest_card = oldest_card_of(*text);
      if (!top_.empty() && is_within(origin, top_)) program.tool = find_tool(tool);
      break;
    }
    if (!program.tool.empty()) program.folder = scratch_ / "tree" / origin.lexically_relative(top_);
    copy_files(origin, program.folder, true);
    drop_products(program);
  }

 private:
  [[nodiscard]] fs::path find_tool(const std::string& name) const {
    const fs::path own = StackFolders{tested_.generation.root}.compiler() / "bin" / name;
    return fs::exists(own) ? own : find_program(name, runner_.variables).value_or(fs::path());
  }

  const StackUnderTest& tested_;
  const CheckRunner& runner_;
  const SampleTree& tree_;
  fs::path scratch_;
  fs::path top_;  ///< The folder that holds all the samples; empty if their build files are no use.
};

std::string obstacle_for(const Program& program, const Strings& known, const fs::path& root,
                         Os os) {
  if (std::ranges::count(known, program.name) == 0) {
    const std::string absent =
        fmt::format("there is no sample `{}` in {}", program.name, root.string());
    return known.empty() ? absent
                         : fmt::format("{}; did you mean `{}`?", absent,
                                       nearest_spelling(program.name, known));
  }
  if (!program.needs.platforms.includes(os)) {
    return fmt::format("it is for {} only", join(program.needs.platforms.systems));
  }
  return program.needs.lacks.empty() ? "" : "it needs " + program.needs.lacks;
}

}  // namespace

std::vector<Program> prepare_samples(const StackUnderTest& tested, const CheckRunner& runner,
                                     const fs::path& scratch, std::string obstacle) {
  const Lock& lock = tested.lock;
  if (lock.sample_names.empty()) return {};
  if (obstacle.empty()) obstacle = lock[Part::samples].omission;
  const fs::path root = lock.samples_path.empty()
                            ? StackFolders{tested.generation.root}.sample_sources()
                            : fs::path(lock.samples_path);
  const SampleTree tree = obstacle.empty() ? scan_samples(root) : SampleTree();
  const Workshop workshop(tested, runner, tree, scratch);
  Strings known;
  for (const auto& [name, folder] : tree.samples) known.push_back(name);

  std::vector<Program> programs;
  const bool takes_all = lock.sample_names == Strings{all_samples} && !known.empty();
  for (const std::string& name : takes_all ? known : lock.sample_names) {
    const std::string check = "sample." + name;
    Program program{.name = name,
                    .build = {check + ".build", Stage::built},
                    .run = {check + ".run", Stage::ran_on_gpu},
                    .folder = scratch / check,
                    .needs = tested.catalog.needs_of({name})};
    program.obstacle =
        obstacle.empty() ? obstacle_for(program, known, root, lock.platform.os) : obstacle;
    if (program.obstacle.empty()) workshop.take_in(program);
    programs.push_back(std::move(program));
  }
  return programs;
}

}  // namespace gpusetup
