// Finds the generations that running programs use, so that none is deleted while in use.
#pragma once

#include <optional>

#include "store/generation.h"

namespace gpusetup {

/// A job that `run` started is found by its file lock, whoever owns it. A job started in another
/// way, as from an activated shell, is found among the processes that this user may inspect.
class Usage {
 public:
  /// What uses the generation, such as "python (process 4711)"; empty if nothing does.
  [[nodiscard]] std::string user_of(const Generation& generation);

 private:
  std::optional<std::vector<platform::Process>> processes_;  ///< Read on first use.
};

}  // namespace gpusetup
