// The compressions that are slow enough to need every core, which libarchive would not give them.
// Damage is thrown as BadArchive, when reading gets there.
#pragma once

#include "base/files.h"

namespace gpusetup {

[[nodiscard]] ByteSource decode_bzip2(ByteSource compressed);
/// In parallel only if it was written in blocks, as `xz -T` does.
[[nodiscard]] ByteSource decode_xz(ByteSource compressed);

}  // namespace gpusetup
