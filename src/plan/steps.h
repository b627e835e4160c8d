// What `apply` does, as data. A dry run prints these very steps.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "lock/lock.h"

namespace gpusetup {

enum class Action {
  download,
  create_python,
  create_compiler,
  link_files,
  install_wheels,
  repair_files,
  verify,
  make_current,
  activate,
};

enum class Scope {
  stack,  ///< Inside the home.
  user,   ///< The user's shell profile.
};
[[nodiscard]] std::string to_string(Scope scope);

struct Step {
  Action action;
  std::string id;
  std::string summary;
  Scope scope = Scope::stack;
};

/// What the steps depend on besides the lock.
struct Situation {
  enum class Installed { no, whole, damaged };
  Installed installed = Installed::no;
  std::filesystem::path root;     ///< Of the generation to build or to keep.
  std::vector<Artifact> missing;  ///< Files that are not in the home yet.
  bool verify = true;
  std::string activate_in;  ///< Where to activate the stack; empty to leave that alone.
};

[[nodiscard]] std::vector<Step> plan_steps(const Lock& lock, const Situation& situation);

/// "1.2 GB", or "at least 1.2 GB" while some sizes are unknown.
[[nodiscard]] std::string describe_size(const std::vector<Artifact>& artifacts);

}  // namespace gpusetup
