// The log of an apply. Keeping it never makes a command fail.
#pragma once

#include <filesystem>
#include <string>

namespace gpusetup {

/// Begins a new file in the folder, and deletes all but the newest few.
void open_log(const std::filesystem::path& folder);
/// Empty if there is none.
[[nodiscard]] std::filesystem::path log_file();
/// Adds lines, less any credentials, if a log is open. May be called from any thread.
void add_to_log(const std::string& text);

}  // namespace gpusetup
