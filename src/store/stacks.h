// Each stack is a series of numbered generations, and `stack.json` says which is current.
#pragma once

#include <filesystem>
#include <optional>

#include "store/generation.h"
#include "store/home.h"

namespace gpusetup {

class Usage;

class Stacks {
 public:
  explicit Stacks(const Home& home)
      : folder_(home.stacks()), kept_(home.kept()), removed_(home.root() / "removed") {}

  [[nodiscard]] Strings names() const;
  [[nodiscard]] std::optional<Generation> current(const std::string& name) const;
  [[nodiscard]] std::optional<Generation> previous(const std::string& name) const;
  /// The next generation, at a path that no earlier one has had. Nothing is created.
  [[nodiscard]] Generation next(const std::string& name) const;

  /// The one atomic switch. The generation that was current becomes the previous one.
  void make_current(const Generation& generation) const;
  /// Prepares the generation from `next`: clears a killed run's files, and marks it unfinished.
  static void begin(const Generation& generation);
  /// Deletes as much as it can of a generation that did not become current. Never throws.
  void abandon(const Generation& generation) const;

  /// Whether the stack has generations, but has lost the file that says which is current.
  [[nodiscard]] bool has_lost_state(const std::string& name) const;
  /// A warning for each stack that has lost its `stack.json`.
  [[nodiscard]] Findings find_lost_states() const;
  [[nodiscard]] Finding lost_state(const std::string& name) const;
  /// Recovers a lost `stack.json` by making the stack's newest generation current.
  [[nodiscard]] Findings restore_state(const std::string& name) const;

  /// Every generation on the disk that gpusetup made, whatever its state.
  [[nodiscard]] std::vector<Generation> all() const;

  // The functions below move files that the user added or edited to the home's `kept` folder, and
  // spare a generation that a running program uses. Their findings report both.

  /// Deletes the generations that are neither current nor previous, unfinished ones included.
  [[nodiscard]] Findings discard_old(Progress& progress) const;
  [[nodiscard]] Findings remove(const std::string& name, Progress& progress) const;
  /// Files of a generation that is replaced, and not repaired, are copied: a job may use them.
  enum class Keep { by_moving, by_copying };
  /// Puts aside files that are about to be restored. `paths` are relative to the generation.
  [[nodiscard]] Findings keep(const Generation& generation, const Strings& paths,
                              Keep way = Keep::by_moving) const;

  /// Whether anything of the stack is on disk, as it still is after an interrupted removal.
  [[nodiscard]] bool has_traces(const std::string& name) const;

 private:
  struct State {
    int current = 0;
    int previous = 0;
    int highest = 0;
  };
  [[nodiscard]] State state(const std::string& name) const;
  [[nodiscard]] Generation generation(const std::string& name, int number) const;
  /// The stack's generations on disk that gpusetup made, whatever their state.
  [[nodiscard]] std::vector<Generation> generations(const std::string& name) const;
  /// The generations that were once current and have not been removed, oldest first.
  [[nodiscard]] std::vector<Generation> finished_since_removal(const std::string& name) const;
  [[nodiscard]] bool is_unfinished(const Generation& generation) const;
  /// The highest number that a removed stack of this name had reached.
  [[nodiscard]] int highest_removed(const std::string& name) const;
  void save_state(const std::string& name, const State& state) const;
  [[nodiscard]] Findings discard(const Generation& generation, Usage& usage,
                                 Progress& progress) const;

  std::filesystem::path folder_;
  std::filesystem::path kept_;
  std::filesystem::path removed_;
};

}  // namespace gpusetup
