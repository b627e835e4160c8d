// Which generations running programs use, so that none is deleted from under one.
#pragma once

#include <optional>

#include "store/generation.h"

namespace gpusetup {

/// A job that `run` started is known by its lock, whoever owns it. One that was started in another
/// way, as from an activated shell, is found among the processes that this user may look into.
class Usage {
 public:
  /// In words, such as "python (process 4711)"; empty if nothing uses it.
  [[nodiscard]] std::string user_of(const Generation& generation);

 private:
  std::optional<std::vector<platform::Process>> processes_;  ///< Read at first need.
};

}  // namespace gpusetup
