// A change of the machine's drivers, from listing the available drivers to the reboot.
#pragma once

#include "draft/draft.h"
#include "drivers/planner.h"
#include "drivers/record.h"
#include "drivers/runner.h"
#include "workflow/context.h"

namespace gpusetup {

class DriverChange {
 public:
  /// If the stack needs another driver, adds the drivers that can be installed to the request.
  DriverChange(Context& context, StackRequest& request, bool is_for_host);

  /// Decides the steps. Fails with exit code 3 if the stack needs a driver that cannot be
  /// installed.
  void plan(Proposal& proposal);
  [[nodiscard]] const std::vector<DriverStep>& steps() const { return plan_.steps; }

  /// Fails if an earlier change still needs a reboot, or its driver does not work after the reboot.
  void check_earlier_change() const;
  /// After the last step, fails with exit code 7 if a reboot is needed.
  void run_step(std::size_t index);

 private:
  [[nodiscard]] DriverPlan plan_for(const Proposal& proposal) const;
  void finish();

  Context& context_;
  const StackRequest& request_;
  bool is_for_host_;
  DriverJob job_;
  DriverPlan plan_;
  DriverRecord record_;
  std::optional<DriverRunner> runner_;
};

/// Undoes the last change of driver. Returns whether that took any step.
bool roll_driver_back(Context& context);

}  // namespace gpusetup
