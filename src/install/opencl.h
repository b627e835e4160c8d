#pragma once

#include "environment/folders.h"
#include "machine/computer.h"
#include "machine/machine.h"

namespace gpusetup {

/// Gives the loader and the headers their places on Linux, and leads the loader to the machine's
/// platforms. Changes nothing that is right already.
void finish_opencl(const StackFolders& folders, const Machine& host, const Computer& computer);

}  // namespace gpusetup
