// Activation for all users of a Linux machine. The files in /etc only run scripts in the home, so a
// later generation needs no administrator.
#pragma once

#include "claims/claimed_files.h"

namespace gpusetup {

[[nodiscard]] std::filesystem::path login_script();

/// Brings the scripts in `folder` up to date or, with no environment, deletes them.
void write_shared_scripts(const std::filesystem::path& folder,
                          const std::optional<Environment>& environment);
/// Adds the files for /etc to `wanted`. `write_shared_scripts` writes their sources.
void add_login_scripts(const std::filesystem::path& folder, WantedFiles& wanted);

}  // namespace gpusetup
