// NVIDIA's samples as files: where one is, in any of their layouts, and what its output means.
#pragma once

#include <filesystem>
#include <map>

#include "platform.h"
#include "verify/verify.h"

namespace gpusetup {

struct SampleTree {
  std::map<std::string, std::filesystem::path> samples;  ///< Folders, by the sample's name.
  std::filesystem::path common;                          ///< The folder of helper_cuda.h.
};

[[nodiscard]] SampleTree scan_samples(const std::filesystem::path& root);

/// The C++ and CUDA sources directly in a folder, by file name.
[[nodiscard]] Strings source_files(const std::filesystem::path& folder);

/// By the exit code and by the sample's own verdict, since either can say pass alone.
[[nodiscard]] Check judge_sample_run(const Check& check, const platform::Outcome& outcome);

}  // namespace gpusetup
