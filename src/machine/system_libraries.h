#pragma once

#include <optional>

#include "machine/computer.h"

namespace gpusetup {

/// The shared libraries that the system's loader knows on Linux. It is asked once, at first need.
class SystemLibraries {
 public:
  explicit SystemLibraries(Computer computer) : computer_(std::move(computer)) {}

  /// A name that ends in `.so` stands for every version.
  [[nodiscard]] bool contains(const std::string& soname);

 private:
  Computer computer_;
  std::optional<Strings> names_;
};

}  // namespace gpusetup
