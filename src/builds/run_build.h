// Runs a package's build backend in the stack.
#pragma once

#include "builds/source.h"
#include "tools/toolbox.h"

namespace gpusetup {

struct BuildJob {
  const Source& source;
  const Lock& lock;
  std::filesystem::path python;
  Variables variables;
  std::filesystem::path scratch;  ///< An empty folder, in which the wheel is left.
};

/// Returns the wheel; or nothing, if the backend cannot make the kind that is asked for. Reports
/// progress, and fails with exit code 5.
[[nodiscard]] std::optional<std::filesystem::path> run_build(const BuildJob& job,
                                                             const Toolbox& tools);

}  // namespace gpusetup
