#pragma once

#include <filesystem>
#include <functional>

#include "base/text.h"
#include "catalog/catalog.h"
#include "machine/machine.h"
#include "platform.h"

namespace gpusetup {

/// All that the probe looks at, so that a test can stand in another computer.
struct ProbeSources {
  platform::Host host;
  std::filesystem::path root = "/";
  /// Runs a program by name and returns its output, or nothing if it is absent or fails.
  std::function<std::optional<std::string>(const Strings& arguments)> ask;
};

[[nodiscard]] ProbeSources this_computer(const Variables& environment);
[[nodiscard]] Machine probe(const ProbeSources& sources, const Catalog& catalog);

}  // namespace gpusetup
