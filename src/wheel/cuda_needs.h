#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/version.h"

namespace gpusetup {

/// What a wheel says of the CUDA that it was built for.
struct CudaNeeds {
  /// Library to the suffix of its name, without dots: Linux's `.so.10.0` and Windows's `64_100`
  /// are both "100".
  std::map<std::string, std::string> libraries;
  std::optional<Version> built_with;
  std::vector<Version> machine_code;
  bool brings_cuda = false;

  [[nodiscard]] bool names_cuda() const { return built_with || !libraries.empty(); }
};

/// Reads the framework's own record of its build. If the wheel has no such record, searches its
/// compiled libraries for the names of CUDA's libraries. Throws BadArchive.
[[nodiscard]] CudaNeeds read_cuda_needs(const std::filesystem::path& wheel);

}  // namespace gpusetup
