#pragma once

#include "base/finding.h"
#include "machine/machine.h"
#include "resolve/stack.h"

namespace gpusetup {

enum class DriverFit {
  full,  ///< Or unknown.
  machine_code_only,
  too_old,
};
[[nodiscard]] DriverFit driver_fit(const CudaRelease& cuda, const Machine& machine);

[[nodiscard]] Findings judge_driver(const CudaRelease& cuda, CudaUse use, const Machine& machine);
[[nodiscard]] Findings judge_driver(const Release& release, const Machine& machine);
/// The driver against the machine's own cards.
[[nodiscard]] Findings judge_driver(const Machine& machine);

/// The drivers that run a stack on every card of a machine.
struct DriverWindow {
  Version lowest;
  std::optional<Version> last_branch;  ///< Later ones have dropped a card.

  /// "driver 410.48 or newer, up to branch 580"
  [[nodiscard]] std::string text() const;
};

/// It starts at the first driver that runs the stack's machine code or, if nvcc is used and the
/// cards allow it, its PTX too. Nothing if none is on record.
[[nodiscard]] std::optional<DriverWindow> drivers_for(const Stack& stack, CudaUse use,
                                                      const Machine& machine);

}  // namespace gpusetup
