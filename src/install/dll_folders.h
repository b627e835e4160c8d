#pragma once

#include "environment/environment.h"
#include "lock/lock.h"

namespace gpusetup {

/// From 3.8, Python on Windows looks for DLLs only in registered folders, and not on PATH. This
/// makes the stack's Python register the stack's folders at each start, however it is started.
void tell_python_of_dlls(const Lock& lock, const std::filesystem::path& root,
                         const ExtraFolders& extra);

}  // namespace gpusetup
