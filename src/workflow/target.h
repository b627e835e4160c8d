// Which cards a stack is built for and judged against.
#pragma once

#include "store/target.h"
#include "workflow/context.h"

namespace gpusetup {

/// The machine of `--machine`; or else the host, if it has a card; or else the one that the
/// generation was made for.
[[nodiscard]] StackTarget target_of(Context& context, const Generation& generation);

/// The same for the recipe's stack, which may not be installed yet, with what `--allow` adds.
[[nodiscard]] StackTarget choose_target(Context& context, const Recipe& recipe);

}  // namespace gpusetup
