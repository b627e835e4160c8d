// What `apply` does, as data. A dry run prints these very steps.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "environment/copy.h"
#include "lock/lock.h"
#include "plan/driver_steps.h"
#include "plan/visual_studio.h"

namespace gpusetup {

enum class Action {
  change_driver,
  add_to_studio,
  download,
  create_python,
  create_compiler,
  create_java,
  create_opencl,
  link_files,
  install_wheels,
  repair_files,
  verify,
  make_current,
  copy_toolkit,
  copy_msbuild_files,
  activate,
};

struct Step {
  Action action;
  std::string id;
  std::string summary;
  Scope scope = Scope::stack;
};

struct PlannedCopy {
  Copy copy;
  bool is_made = false;
};

struct Activation {
  Scope scope = Scope::user;
  std::string place;
};

/// What the steps depend on besides the lock.
struct InstallState {
  enum class Installed { no, intact, damaged };
  Installed installed = Installed::no;
  std::string beyond_repair;      ///< Why the current generation is built anew, if it is broken.
  std::filesystem::path root;     ///< Of the generation to build or to keep.
  std::vector<Artifact> missing;  ///< Files that are not in the home yet.
  bool verify = true;
  std::vector<DriverStep> driver;
  StudioPlan studio;
  std::vector<PlannedCopy> copies;       ///< All that the generation is to have.
  std::optional<Activation> activation;  ///< Nothing to leave that as it is.

  [[nodiscard]] std::vector<Copy> all_copies() const;
};

[[nodiscard]] std::vector<Step> plan_steps(const Lock& lock, const InstallState& state);

[[nodiscard]] std::string describe_activation(const std::string& name,
                                              const Activation& activation);

/// An estimate, for a new generation.
[[nodiscard]] std::uint64_t disk_needed(const Lock& lock, const InstallState& state);

/// "1.2 GB", or "at least 1.2 GB" while some sizes are unknown.
[[nodiscard]] std::string describe_size(const std::vector<Artifact>& artifacts);

}  // namespace gpusetup
