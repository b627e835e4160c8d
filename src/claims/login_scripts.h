// Activation for all users of a Linux machine. The files in /etc only run scripts in the home, so a
// later generation needs no administrator.
#pragma once

#include "claims/claimed_files.h"

namespace gpusetup {

[[nodiscard]] std::filesystem::path login_script();

/// Brings the scripts in `folder` up to date, or deletes them.
void write_shared_scripts(const std::filesystem::path& folder,
                          const std::optional<Environment>& environment);
/// The files for /etc, whose sources `write_shared_scripts` writes.
void add_login_scripts(const std::filesystem::path& folder, WantedFiles& wanted);

}  // namespace gpusetup
