// A port: the nearest stack that can drive the card, where a project's own pins cannot.
#pragma once

#include "draft/draft.h"

namespace gpusetup {

/// The request's recipe with the fewest pins moved, and each move among its decisions. The driver
/// and the device stay as they are. Nothing if no such stack exists.
[[nodiscard]] std::optional<Recipe> find_port(const StackRequest& request);

/// Has the solvers take `specifier` in place of whatever the recipe says of the package.
void move_pin(const std::string& package, const std::string& specifier, const std::string& to,
              Recipe& recipe);

/// The warning that lists the moves of a port that is being installed.
[[nodiscard]] Finding describe_port(const std::vector<Move>& moves);
/// The conflict, with the port in place of its own advice.
[[nodiscard]] Conflict offer_port(const Conflict& conflict, const Proposal& port);

}  // namespace gpusetup
