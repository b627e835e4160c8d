#pragma once

#include "environment/folders.h"
#include "machine/computer.h"
#include "machine/machine.h"

namespace gpusetup {

/// On Linux, puts the OpenCL loader and headers in their folders, and points the loader at the
/// machine's OpenCL platforms. Changes nothing that is right already.
void finish_opencl(const StackFolders& folders, const Machine& host, const Computer& computer);

}  // namespace gpusetup
