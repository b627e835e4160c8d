#pragma once

#include <future>

#include "tools/toolbox.h"

namespace gpusetup {

/// Downloads a stack's files so that its Python and compiler can be installed while its archives
/// and wheels, which take far longer, are still downloading.
class BackgroundDownloads {
 public:
  explicit BackgroundDownloads(Toolbox& tools) : tools_(tools) {}
  BackgroundDownloads(const BackgroundDownloads&) = delete;
  BackgroundDownloads& operator=(const BackgroundDownloads&) = delete;
  ~BackgroundDownloads();

  /// Returns once the files that micromamba and pip install are downloaded. If an archive fails
  /// before that, this throws Cancelled, and `wait_for_archives` then throws the real error.
  void start(const std::vector<Artifact>& files, const Store::ChooseCheck& integrity);
  void wait_for_archives();

 private:
  Toolbox& tools_;
  std::future<void> archives_;
};

}  // namespace gpusetup
