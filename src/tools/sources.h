#pragma once

#include "tools/uv.h"

namespace gpusetup {

/// Everything that choosing a stack's files asks of the network, of micromamba and of uv. The
/// Toolbox is the real implementation; unit tests put a fake in its place.
class Sources {
 public:
  Sources() = default;
  Sources(const Sources&) = delete;
  Sources& operator=(const Sources&) = delete;
  virtual ~Sources() = default;

  /// Asks whether the file can be downloaded, and fills in its size.
  [[nodiscard]] virtual HttpResult locate(Artifact& file) = 0;
  /// Reads a small document, such as one of NVIDIA's manifests.
  [[nodiscard]] virtual HttpResult read(const std::string& url, std::string& document) = 0;
  /// Downloads the file into the home, checks its digest, and returns its path.
  [[nodiscard]] virtual std::filesystem::path download(const Artifact& file) = 0;
  [[nodiscard]] virtual Solution solve_conda(const Strings& specs, const Machine& machine) = 0;
  [[nodiscard]] virtual Solution solve_wheels(const WheelQuery& query, const Machine& machine) = 0;
  /// Where conda-forge is for this user.
  [[nodiscard]] virtual std::string conda_channel() = 0;
  [[nodiscard]] virtual const FetchSettings& settings() const = 0;
};

}  // namespace gpusetup
