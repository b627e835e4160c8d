#include "store/stacks.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/collections.h"
#include "base/files.h"
#include "base/json.h"
#include "store/usage.h"

namespace gpusetup {
namespace {

constexpr const char* state_name = "stack.json";

bool is_made_by_gpusetup(const Generation& generation) {
  return fs::is_directory(fs::symlink_status(generation.root)) &&
         (fs::exists(generation.own_folder()) || fs::is_empty(generation.root));
}

}  // namespace

int Stacks::highest_removed(const std::string& name) const {
  int highest = 0;
  load_json(removed_ / (name + ".json"), formats::removed_stack,
            [&](const Json& json) { highest = json.at("highest"); });
  return highest;
}

Stacks::State Stacks::state(const std::string& name) const {
  State state;
  const bool found =
      load_json(folder_ / name / state_name, formats::stack_state, [&](const Json& json) {
        state = {json.at("current"), json.at("previous"), json.at("highest")};
      });
  return found ? state : State{.highest = highest_removed(name)};
}

void Stacks::save_state(const std::string& name, const State& state) const {
  save_json(folder_ / name / state_name, formats::stack_state,
            {{"current", state.current}, {"previous", state.previous}, {"highest", state.highest}});
}

Generation Stacks::generation(const std::string& name, int number) const {
  return {name, number, folder_ / name / std::to_string(number)};
}

Strings Stacks::names() const {
  Strings names;
  for (const fs::path& folder : list_folder(folder_)) {
    if (fs::exists(folder / state_name)) names.push_back(folder.filename().string());
  }
  return names;
}

std::optional<Generation> Stacks::current(const std::string& name) const {
  const int number = state(name).current;
  return number == 0 ? std::nullopt : std::optional(generation(name, number));
}

std::optional<Generation> Stacks::previous(const std::string& name) const {
  const int number = state(name).previous;
  return number == 0 ? std::nullopt : std::optional(generation(name, number));
}

std::vector<Generation> Stacks::generations(const std::string& name) const {
  std::vector<Generation> found;
  for (const fs::path& folder : list_folder(folder_ / name)) {
    const Generation each =
        generation(name, static_cast<int>(parse_number(folder.filename().string()).value_or(0)));
    if (each.number > 0 && each.root == folder && is_made_by_gpusetup(each)) found.push_back(each);
  }
  std::ranges::sort(found, {}, &Generation::number);
  return found;
}

std::vector<Generation> Stacks::all() const {
  std::vector<Generation> found;
  for (const fs::path& folder : list_folder(folder_)) {
    append(found, generations(folder.filename().string()));
  }
  return found;
}

bool Stacks::is_unfinished(const Generation& generation) const {
  // Earlier releases left no mark, and wrote the lock and the record last.
  const bool looks_unfinished =
      fs::exists(generation.unfinished_file()) ||
      (!fs::exists(generation.record_file()) && !fs::exists(generation.lock_file()));
  try {
    return looks_unfinished && generation.number > state(generation.name).highest;
  } catch (const Failure&) {
    return false;  // With the state damaged, nothing shows that no user has had it.
  }
}

Generation Stacks::next(const std::string& name) const {
  for (int number = state(name).highest + 1;; ++number) {
    Generation each = generation(name, number);
    if (!fs::exists(fs::symlink_status(each.root)) ||
        (is_made_by_gpusetup(each) && is_unfinished(each))) {
      return each;
    }
  }
}

void Stacks::make_current(const Generation& generation) const {
  const State before = state(generation.name);
  if (generation.number > before.highest) platform::sync_tree(generation.root);
  save_state(generation.name,
             {generation.number, before.current, std::max(before.highest, generation.number)});
  fs::remove(generation.unfinished_file());
}

std::vector<Generation> Stacks::finished_since_removal(const std::string& name) const {
  std::vector<Generation> found = generations(name);
  const int removed = highest_removed(name);
  std::erase_if(
      found, [&](const Generation& each) { return each.number <= removed || is_unfinished(each); });
  return found;
}

bool Stacks::has_lost_state(const std::string& name) const {
  return fs::is_directory(folder_ / name) && !fs::exists(folder_ / name / state_name) &&
         !finished_since_removal(name).empty();
}

Finding Stacks::lost_state(const std::string& name) const {
  Finding finding = generation(name, 0).missing(folder_ / name / state_name);
  finding.remedy += fmt::format(", or run `gpusetup remove {}`", name);
  return finding;
}

Findings Stacks::find_lost_states() const {
  Findings findings;
  for (const fs::path& folder : list_folder(folder_)) {
    if (const std::string name = folder.filename().string(); has_lost_state(name)) {
      findings.push_back(as_warning(lost_state(name)));
    }
  }
  return findings;
}

Findings Stacks::restore_state(const std::string& name) const {
  if (!has_lost_state(name)) return {};
  const std::vector<Generation> found = finished_since_removal(name);
  const int newest = found.back().number;
  save_state(name, {newest, found.size() > 1 ? found[found.size() - 2].number : 0, newest});
  Finding finding = as_warning(lost_state(name));
  finding.remedy =
      fmt::format("its newest generation, {}, is now taken to be the current one", newest);
  return {finding};
}

bool Stacks::has_traces(const std::string& name) const {
  return fs::exists(folder_ / name / state_name) || !generations(name).empty();
}

Findings Stacks::remove(const std::string& name, Progress& progress) const {
  const std::vector<Generation> found = generations(name);
  int highest = std::max(highest_removed(name), found.empty() ? 0 : found.back().number);
  try {
    highest = std::max(highest, state(name).highest);
  } catch (const Failure&) {
    // A stack whose state is damaged can be removed all the same.
  }
  // A shell, an editor or a queued job may still hold the path of any of its generations.
  save_json(removed_ / (name + ".json"), formats::removed_stack, {{"highest", highest}});
  // The state goes next, so that an interrupted removal leaves no half of a stack in the list.
  fs::remove(folder_ / name / state_name);
  Findings findings;
  Usage usage;
  for (const Generation& each : found) append(findings, discard(each, usage, progress));
  return findings;
}

}  // namespace gpusetup
