// The outline is a second list of a generation's files, with no hashes. It reads several times as
// fast as `contents.json`, whose parsing would dominate an `apply` that has nothing to do.
#pragma once

#include "store/contents.h"

namespace gpusetup {

[[nodiscard]] std::string to_outline(const Contents& contents);

/// Whether every file still has its size, date and permissions. False if the outline is unreadable.
[[nodiscard]] bool matches_outline(const std::filesystem::path& root,
                                   const std::filesystem::path& outline_file);

}  // namespace gpusetup
