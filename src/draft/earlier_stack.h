// What an installed or locked stack means for the recipe that it was made from.
#pragma once

#include "draft/draft.h"

namespace gpusetup {

/// A hash of all that decides the Python packages, apart from `packages` and `pip_index`. It has no
/// path or secret of this machine. Empty for a recipe that has nothing else.
[[nodiscard]] std::string digest_of_settings(const Recipe& recipe);
/// The same for all that decides the stack's versions. Take it before anything has been derived.
[[nodiscard]] std::string digest_of_recipe(const Recipe& recipe);

/// The decisions for a lock to keep; nothing if the recipe alone leads to the same stack.
[[nodiscard]] std::optional<KeptDecisions> decisions_to_keep(const Recipe& recipe);

/// As `propose`, but stays with the request's installed stack where it can, and changes the
/// request's recipe to match. That stack's decisions hold while the recipe is the same. A stack
/// from before its packages were judged stays as it is, with a warning for each error.
[[nodiscard]] Proposal propose_from_earlier(StackRequest& request);

}  // namespace gpusetup
