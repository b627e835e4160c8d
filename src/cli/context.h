#pragma once

#include <memory>
#include <optional>

#include "catalog/catalog.h"
#include "cli/options.h"
#include "doctor/doctor.h"
#include "environment/shell.h"
#include "machine/machine.h"
#include "plan/visual_studio.h"
#include "store/stacks.h"
#include "tools/toolbox.h"

namespace gpusetup {

/// What commands work with. The catalog and the probe cost time, so each is made on first use.
class Context {
 public:
  Context(Options given, Variables variables);

  const Options options;
  const Variables environment;

  [[nodiscard]] Progress& progress() const { return *progress_; }
  [[nodiscard]] Home home() const;
  /// Creates the home if need be, and waits until no other process is changing it.
  [[nodiscard]] std::unique_ptr<platform::FileLock> lock_home() const;
  /// The home as a machine with this system would have it, for a plan made here.
  [[nodiscard]] Home home_on(Os os) const;
  /// For commands that only read: the default home is followed by the shared one.
  [[nodiscard]] std::vector<Home> readable_homes() const;
  /// A command may add to it: a release that is newer than it, or the recipe's own wheel.
  [[nodiscard]] Catalog& catalog();
  [[nodiscard]] const Machine& host();
  /// Makes `host` just the system and the processor. Asking nvidia-smi can take seconds.
  void skip_probe();
  /// After a change to the machine. References to `host` see the result.
  void probe_again();
  [[nodiscard]] Computer computer() const { return find_computer(environment); }
  /// This machine, as a program with these variables finds it; by default, the user's.
  [[nodiscard]] DiagnosisContext diagnosis_context(
      const std::optional<Variables>& variables = std::nullopt);
  /// The one that `--machine` names, or else the host.
  [[nodiscard]] Machine machine();
  [[nodiscard]] Toolbox& tools();
  [[nodiscard]] StudioPlan studio_plan(const Lock& lock, const Machine& machine);

  /// The current generation of the stack that the command names, in the first home that has it.
  [[nodiscard]] Generation named_stack(const std::vector<Home>& homes) const;
  /// The same, for a program to run in: this fails if its home was moved, and keeps `gc` and
  /// `remove` off it for as long as this process or one that it starts is running.
  [[nodiscard]] Generation stack_to_use(const std::vector<Home>& homes) const;
  [[noreturn]] void refuse_unknown_stack(const std::vector<Home>& homes) const;
  /// "gpusetup ARGUMENTS", as the user must type it to reach this program and this home.
  [[nodiscard]] std::string command_line(const std::string& arguments) const;

 private:
  std::unique_ptr<Progress> progress_;
  std::optional<Catalog> catalog_;
  std::optional<Machine> host_;
  std::optional<Toolbox> tools_;
};

}  // namespace gpusetup
