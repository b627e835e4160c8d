// A second list of a generation's files, with no hashes. It can be read several times as fast as
// the JSON, which is most of the time of an apply that has nothing to do.
#pragma once

#include "store/contents.h"

namespace gpusetup {

[[nodiscard]] std::string to_outline(const Contents& contents);

/// Whether every file has its size, date and rights. False too if there is no outline that can be
/// read.
[[nodiscard]] bool matches_outline(const std::filesystem::path& root,
                                   const std::filesystem::path& outline_file);

}  // namespace gpusetup
