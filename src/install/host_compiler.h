#pragma once

#include <string>

#include "environment/folders.h"

namespace gpusetup {

/// Makes a freshly installed conda-forge GCC usable under its usual names, from any folder.
void finish_compiler(const StackFolders& folders, Arch arch);

}  // namespace gpusetup
