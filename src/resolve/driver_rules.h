#pragma once

#include "base/finding.h"
#include "machine/machine.h"
#include "resolve/stack.h"

namespace gpusetup {

enum class DriverFit {
  full,  ///< Also used when the driver is not known.
  machine_code_only,
  too_old,
};
[[nodiscard]] DriverFit driver_fit(const CudaRelease& cuda, const Machine& machine);

[[nodiscard]] Findings judge_driver(const CudaRelease& cuda, CudaUse use, const Machine& machine);
[[nodiscard]] Findings judge_driver(const Release& release, const Machine& machine);
/// Judges whether the machine's driver supports the machine's cards.
[[nodiscard]] Findings judge_driver(const Machine& machine);

/// The drivers that run a stack on every card of a machine.
struct DriverWindow {
  Version lowest;
  std::optional<Version> last_branch;  ///< Later branches no longer support a card.

  /// "driver 410.48 or newer, up to branch 580"
  [[nodiscard]] std::string text() const;
};

/// The range starts at the first driver that runs the stack's machine code or, if nvcc is used and
/// the cards allow it, the stack's PTX too. Nothing if the catalog gives no minimum.
[[nodiscard]] std::optional<DriverWindow> drivers_for(const Stack& stack, CudaUse use,
                                                      const Machine& machine);

}  // namespace gpusetup
