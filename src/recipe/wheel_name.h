#pragma once

#include <optional>
#include <string>

#include "base/text.h"
#include "base/version.h"
#include "os.h"

namespace gpusetup {

/// What a wheel's file name says: name-version[-build]-python-abi-platform.whl
struct WheelName {
  std::string distribution;  ///< In lower case, with dashes.
  std::string framework;     ///< Empty if the wheel is not a framework.
  Version version;
  std::vector<Version> pythons;  ///< Empty for any.
  bool and_later_pythons = false;
  std::optional<Os> os;  ///< Nothing if it runs on any.
  std::optional<Arch> arch;
  std::optional<Version> glibc;

  [[nodiscard]] static std::optional<WheelName> parse(const std::string& file_name);
};

}  // namespace gpusetup
