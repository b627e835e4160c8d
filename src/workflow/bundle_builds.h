#pragma once

#include "workflow/context.h"

namespace gpusetup {

/// The wheels of the source packages of one locked stack, for each of its machines, whose own locks
/// are given in the same order. What is not built yet is built in a stack that is made from the
/// bundle's `folder` and then deleted. `findings` gets a note for what each machine must build.
[[nodiscard]] std::vector<BuiltWheel> build_for_bundle(Context& context,
                                                       const std::vector<Lock>& locks,
                                                       const std::vector<Machine>& machines,
                                                       const std::filesystem::path& folder,
                                                       Findings& findings);

}  // namespace gpusetup
