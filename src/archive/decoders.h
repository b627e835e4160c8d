// Decoders for the formats that are slow enough to need every core; libarchive would use only one.
// Damaged data is thrown as BadArchive when reading reaches it.
#pragma once

#include "base/files.h"

namespace gpusetup {

[[nodiscard]] ByteSource decode_bzip2(ByteSource compressed);
/// Decodes in parallel only if the file was written in blocks, as `xz -T` does.
[[nodiscard]] ByteSource decode_xz(ByteSource compressed);

}  // namespace gpusetup
