// Which of a distribution's driver packages suit the machine's cards.
#pragma once

#include "drivers/planner.h"

namespace gpusetup {

struct Offer {
  Version version;
  const DriverPackage* package;
};

/// Whether to take the open module, which is NVIDIA's own default from branch 560 on.
[[nodiscard]] bool prefers_open(const Version& driver, const Machine& machine);

/// False if the index is unknown or is about to gain non-free; the catalog then predicts offers.
[[nodiscard]] inline bool knows_offers(const LinuxState& state) {
  return state.offered && !state.non_free_source;
}

/// Best first. Packages whose kernel module does not suit a card are included only with `all`.
[[nodiscard]] std::vector<Offer> package_offers(const DriverJob& job, bool all = false);

}  // namespace gpusetup
