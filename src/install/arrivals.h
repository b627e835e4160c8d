#pragma once

#include <future>

#include "tools/toolbox.h"

namespace gpusetup {

/// Gets a stack's files so that its Python and compiler can be installed while its archives, which
/// take far longer, are still coming.
class Arrivals {
 public:
  explicit Arrivals(Toolbox& tools) : tools_(tools) {}
  Arrivals(const Arrivals&) = delete;
  Arrivals& operator=(const Arrivals&) = delete;
  ~Arrivals();

  /// Returns once the files that other tools install are here. If an archive fails before that,
  /// this throws Cancelled, and `wait_for_archives` the cause.
  void start(const std::vector<Artifact>& files, Scrutiny scrutiny);
  void wait_for_archives();

 private:
  Toolbox& tools_;
  std::future<void> archives_;
};

}  // namespace gpusetup
