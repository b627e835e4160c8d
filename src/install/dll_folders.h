#pragma once

#include "environment/environment.h"
#include "lock/lock.h"

namespace gpusetup {

/// From 3.8, Python on Windows looks for DLLs only in folders that it has been told of, and not on
/// PATH. This has it told of the stack's at each start, however it is started.
void tell_python_of_dlls(const Lock& lock, const std::filesystem::path& root,
                         const ExtraFolders& extra);

}  // namespace gpusetup
