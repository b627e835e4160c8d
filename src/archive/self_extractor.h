// NVIDIA's Windows installers are a program, which is never run, followed by a 7z archive.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace gpusetup {

[[nodiscard]] bool is_windows_program(const std::filesystem::path& file);

/// The archive's offset. libarchive's own search gives up long before the end of NVIDIA's program.
[[nodiscard]] std::int64_t find_7z_archive(const std::filesystem::path& file);

/// Unpacks the whole file with the user's 7-Zip. `problem` is why libarchive could not.
void extract_with_7zip(const std::filesystem::path& file, const std::filesystem::path& folder,
                       const std::string& problem);

}  // namespace gpusetup
