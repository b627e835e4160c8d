#pragma once

#include "archive/reader.h"

namespace gpusetup {

/// The archive behind the shell script of a Makeself `.run` file. The script is read, never run.
[[nodiscard]] ByteSource makeself_payload(ByteSource installer);

}  // namespace gpusetup
