// Each stack is a row of numbered generations, and one small file says which is current.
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
  /// Where the next generation will be built: at a path that none has had. Nothing is created.
  [[nodiscard]] Generation next(const std::string& name) const;

  /// The one atomic switch. The generation that was current becomes the previous one.
  void make_current(const Generation& generation) const;
  /// For the one that `next` gave: clears away what a killed run left, and marks it as gpusetup's.
  static void begin(const Generation& generation);
  /// Deletes as much as it can of one that did not become current. Never throws.
  void abandon(const Generation& generation) const;

  /// Whether the stack has generations, but has lost the file that says which is current.
  [[nodiscard]] bool has_lost_state(const std::string& name) const;
  /// A warning for each such stack.
  [[nodiscard]] Findings find_lost_states() const;
  [[nodiscard]] Finding lost_state(const std::string& name) const;
  /// Makes such a stack's newest generation current again.
  [[nodiscard]] Findings restore_state(const std::string& name) const;

  /// Every generation on the disk that gpusetup made, whatever its state.
  [[nodiscard]] std::vector<Generation> all() const;

  // These move what the user has added or edited to the home's `kept`, and spare a generation that
  // a running program uses. They say so.

  /// Deletes the generations that are neither current nor previous, unfinished ones included.
  [[nodiscard]] Findings discard_old() const;
  [[nodiscard]] Findings remove(const std::string& name) const;
  /// For files that are about to be restored; `paths` start at the generation's root.
  [[nodiscard]] Findings keep(const Generation& generation, const Strings& paths) const;

  /// Also true of a stack whose removal was interrupted.
  [[nodiscard]] bool has_traces(const std::string& name) const;

 private:
  struct State {
    int current = 0;
    int previous = 0;
    int highest = 0;
  };
  [[nodiscard]] State state(const std::string& name) const;
  [[nodiscard]] Generation generation(const std::string& name, int number) const;
  /// Those on disk that gpusetup made, whatever their state.
  [[nodiscard]] std::vector<Generation> generations(const std::string& name) const;
  /// Those that a user can have seen, and has not removed; the oldest first.
  [[nodiscard]] std::vector<Generation> finished_since_removal(const std::string& name) const;
  [[nodiscard]] bool is_unfinished(const Generation& generation) const;
  /// The highest number that a removed stack of this name had reached.
  [[nodiscard]] int highest_removed(const std::string& name) const;
  void save_state(const std::string& name, const State& state) const;
  [[nodiscard]] Findings discard(const Generation& generation, Usage& usage) const;

  std::filesystem::path folder_;
  std::filesystem::path kept_;
  std::filesystem::path removed_;
};

}  // namespace gpusetup
