// The log file of an `apply`. A failure to write the log never makes a command fail.
#pragma once

#include <filesystem>
#include <string>

namespace gpusetup {

/// Begins a new file in the folder, and deletes all but the newest few.
void open_log(const std::filesystem::path& folder);
/// The path of the log; empty if none was opened.
[[nodiscard]] std::filesystem::path log_file();
/// Adds lines, with credentials removed, if a log is open. May be called from any thread.
void add_to_log(const std::string& text);

}  // namespace gpusetup
