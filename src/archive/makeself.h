#pragma once

#include "archive/reader.h"

namespace gpusetup {

/// The archive that follows the shell script of a Makeself `.run` file. The script is never run.
[[nodiscard]] ByteSource makeself_payload(ByteSource installer);

}  // namespace gpusetup
