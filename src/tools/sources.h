#pragma once

#include "tools/git.h"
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
  /// The same for a file whose publisher gives no digest. Returns its SHA-256.
  [[nodiscard]] virtual Digest download_unpinned(const std::string& url) = 0;
  [[nodiscard]] virtual Solution solve_conda(const CondaQuery& query, const Machine& machine) = 0;
  [[nodiscard]] virtual Solution solve_wheels(const WheelQuery& query, const Machine& machine) = 0;
  /// An archive of the repository, among the downloads. One of `earlier` is taken if it was made
  /// for the same address, so that a branch moves only with `--upgrade`.
  [[nodiscard]] virtual Artifact fetch_repository(const GitAddress& address,
                                                  std::optional<Date> as_of,
                                                  const std::vector<Artifact>& earlier) = 0;
  /// A folder with the files of a Python package, which lasts as long as this object.
  [[nodiscard]] virtual std::filesystem::path unpack_source(const Artifact& file) = 0;
  /// Where conda-forge is for this user.
  [[nodiscard]] virtual std::string conda_channel() = 0;
  [[nodiscard]] virtual const FetchSettings& settings() const = 0;
};

}  // namespace gpusetup
