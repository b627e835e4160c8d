// NVIDIA's samples as files: where a sample is in any of their layouts, what its build file says
// and what its output means.
#pragma once

#include <filesystem>
#include <map>

#include "base/text.h"
#include "base/version.h"
#include "verify/check.h"

namespace gpusetup {

struct SampleTree {
  std::map<std::string, std::filesystem::path> samples;  ///< Folders, by the sample's name.
  std::filesystem::path common;                          ///< The folder of helper_cuda.h.
};

[[nodiscard]] SampleTree scan_samples(const std::filesystem::path& root);

/// The C++ and CUDA sources directly in a folder, by file name.
[[nodiscard]] Strings source_files(const std::filesystem::path& folder);

/// The first compute capability that a Makefile or a CMakeLists.txt lists.
[[nodiscard]] std::optional<Version> oldest_card_of(const std::string& build_file);
/// The CMakeLists.txt with `numbers`, such as "75", in place of its lists of architectures. A list
/// of one architecture stays, because such a sample is about that target's PTX.
[[nodiscard]] std::string with_architectures(std::string cmake_lists, const Strings& numbers);
/// Why a successful build made no program, quoted from its output; empty if it does not say.
[[nodiscard]] std::string reason_for_waiving(const std::string& build_output);

/// Judges by both the exit code and the printed verdict, since either alone can be a false pass.
[[nodiscard]] Check judge_sample_run(const Check& check, const platform::Outcome& outcome);

}  // namespace gpusetup
