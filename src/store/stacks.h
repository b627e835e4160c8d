// Each stack is a row of numbered generations, and one small file says which is current.
#pragma once

#include <filesystem>
#include <optional>

#include "base/finding.h"
#include "base/text.h"
#include "base/version.h"
#include "plan/copy.h"
#include "plan/environment.h"
#include "store/home.h"

namespace gpusetup {

enum class Status { unverified, partly_verified, verified, failed };
[[nodiscard]] std::string to_string(Status status);

/// What `run`, `env` and `list` need of a generation, small enough to read at once.
struct Record {
  Versions versions;
  Status status = Status::unverified;
  Environment environment;
  Versions python_packages;      ///< As installed, to tell later what the user has added.
  std::vector<Copy> copies;      ///< Held while this generation is current.
  bool copies_are_whole = true;  ///< Until they are, the stack goes by its own files.
};

struct Generation {
  std::string name;
  int number = 0;
  std::filesystem::path root;

  [[nodiscard]] std::filesystem::path own_folder() const { return root / ".gpusetup"; }
  [[nodiscard]] std::filesystem::path lock_file() const { return own_folder() / "lock.json"; }
  [[nodiscard]] std::filesystem::path contents_file() const {
    return own_folder() / "contents.json";
  }
  [[nodiscard]] std::filesystem::path record_file() const {
    return own_folder() / "generation.json";
  }
  /// A short form of the contents, which is quick to check. It may be absent.
  [[nodiscard]] std::filesystem::path outline_file() const { return own_folder() / "outline"; }
  /// What to say when one of those files is gone.
  [[nodiscard]] Finding missing(const std::filesystem::path& file) const;

  [[nodiscard]] Record record() const;
  /// The record's, with the toolkit's copy at `cuda_path`, once that is whole, in place of its own.
  [[nodiscard]] Environment environment() const;
  void save(const Record& record) const;
  /// Writes nothing if that is its status already.
  void set_status(Status status) const;
};

class Stacks {
 public:
  explicit Stacks(const Home& home) : folder_(home.stacks()), kept_(home.root() / "kept") {}

  [[nodiscard]] Strings names() const;
  [[nodiscard]] std::optional<Generation> current(const std::string& name) const;
  [[nodiscard]] std::optional<Generation> previous(const std::string& name) const;
  /// Where the next generation will be built. Nothing is created.
  [[nodiscard]] Generation next(const std::string& name) const;

  /// The one atomic switch. The generation that was current becomes the previous one.
  void make_current(const Generation& generation) const;
  /// Clears its folder of what a killed run left, and marks it as gpusetup's.
  [[nodiscard]] Findings begin(const Generation& generation) const;
  /// Deletes as much as it can of one that did not become current. Never throws.
  void abandon(const Generation& generation) const;

  // These move what the user has put in a generation to the home's `kept`, and say so.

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
  [[nodiscard]] Findings discard(const Generation& generation) const;

  std::filesystem::path folder_;
  std::filesystem::path kept_;
};

}  // namespace gpusetup
