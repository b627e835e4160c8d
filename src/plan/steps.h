// What `apply` does, as data. A dry run prints these very steps.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <variant>
#include "environment/copy.h"
#include "lock/lock.h"
#include "plan/driver_steps.h"
#include "plan/visual_studio.h"

namespace gpusetup {

namespace step {

struct ChangeDriver {
  std::size_t index = 0;  ///< Into the driver's steps.
};
struct AddToStudio {};
struct Download {};
/// A conda environment, or the wheels.
struct InstallPart {
  Part::Name part = Part::python;
};
/// Links the archives of all parts from the store into the generation.
struct Link {};
struct Repair {};
struct Verify {};
/// Makes the new generation the current one.
struct Switch {};
/// Changes something outside the home: copies files, or activates the stack.
struct Claim {
  bool is_optional = false;  ///< The stack works without it.
};

}  // namespace step

using Action =
    std::variant<step::ChangeDriver, step::AddToStudio, step::Download, step::InstallPart,
                 step::Link, step::Repair, step::Verify, step::Switch, step::Claim>;

struct Step {
  Action action;
  std::string id;
  std::string summary;
  Scope scope = Scope::stack;

  /// Whether the stack works if the user does not consent to this step.
  [[nodiscard]] bool is_optional() const {
    const auto* claim = std::get_if<step::Claim>(&action);
    return std::holds_alternative<step::AddToStudio>(action) ||
           (claim != nullptr && claim->is_optional);
  }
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
  std::filesystem::path root;     ///< The folder of the generation to build or to keep.
  std::vector<Artifact> missing;  ///< Files that are not in the home yet.
  bool verify = true;
  std::vector<DriverStep> driver;
  StudioPlan studio;
  std::vector<PlannedCopy> copies;       ///< Every copy that the generation is to have.
  std::optional<Activation> activation;  ///< Nothing if the activation does not change.

  [[nodiscard]] std::vector<Copy> all_copies() const;
};

[[nodiscard]] std::vector<Step> plan_steps(const Lock& lock, const InstallState& state);

[[nodiscard]] std::string describe_activation(const std::string& name,
                                              const Activation& activation);

/// Estimates the disk space, in bytes, that a new generation needs.
[[nodiscard]] std::uint64_t disk_needed(const InstallState& state);

/// "1.2 GB", or "at least 1.2 GB" while some sizes are unknown.
[[nodiscard]] std::string describe_size(const std::vector<Artifact>& artifacts);

}  // namespace gpusetup
