#pragma once

#include "draft/draft.h"
#include "workflow/context.h"

namespace gpusetup {

/// Chooses the stack's versions and, if `asks_index`, its files. The request's recipe gets what is
/// decided on the way. Where the pins cannot drive the card, takes the port if the settings allow
/// that, and otherwise throws a Conflict that offers it.
[[nodiscard]] Proposal choose_stack(Context& context, StackRequest& request, bool asks_index);

}  // namespace gpusetup
