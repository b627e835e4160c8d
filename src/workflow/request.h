// From the command line to what is asked of the resolver.
#pragma once

#include "draft/choose_locked.h"
#include "workflow/context.h"
#include "workflow/custom_wheel.h"

namespace gpusetup {

/// The lock beside the command's recipe; nothing for a built-in recipe, or if there is none.
[[nodiscard]] std::optional<LockFile> lock_of_recipe(Context& context);
[[nodiscard]] Finding stale_lock(const Context& context, const std::string& cause);

/// A custom wheel is read, and `locked` may give its hash.
[[nodiscard]] StackRequest make_request(Context& context, Recipe& recipe, const Machine& machine,
                                        const std::optional<LockFile>& locked, Network network);

}  // namespace gpusetup
