// The files of a stack that may hold GPU code, and whose they are.
#pragma once

#include "verify/verify.h"

namespace gpusetup {

struct StackLibrary {
  std::string owner;  ///< A framework, a library of NVIDIA's, or a package.
  std::filesystem::path file;
  std::string hash;       ///< As it was installed. Empty if the file may have changed since.
  bool is_users = false;  ///< The user has installed it, and the recipe has not.
};

/// Every shared library of the toolkit, of the Python packages, and of the conda packages for CUDA.
[[nodiscard]] std::vector<StackLibrary> list_libraries(const StackUnderTest& tested);

}  // namespace gpusetup
