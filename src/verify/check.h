#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/finding.h"
#include "platform.h"

namespace gpusetup {

/// What passing a check proves.
enum class Stage { installed, built, ran_in_opencl, ran_on_gpu };
enum class Result { passed, failed, skipped };
[[nodiscard]] std::string to_string(Result result);

struct Check {
  std::string name;  ///< Stable across releases.
  Stage stage = Stage::installed;
  Result result = Result::skipped;
  std::string detail;      ///< What was seen, or why it was not tried.
  std::string log;         ///< All of the program's output, where it may explain the result.
  bool is_reused = false;  ///< It ran for an earlier generation, with the same inputs.
  std::string remedy;      ///< For a failure, if the check knows better than the usual advice.
  std::optional<Finding> warning;  ///< About what is wrong, but that the stack can do without.

  [[nodiscard]] Check passed(std::string seen) const {
    return {name, stage, Result::passed, std::move(seen)};
  }
  [[nodiscard]] Check failed(std::string seen, const platform::Outcome& outcome = {}) const {
    return {name, stage, Result::failed, std::move(seen), outcome.output + outcome.errors};
  }
  [[nodiscard]] Check skipped(std::string why, const platform::Outcome& outcome = {}) const {
    return {name, stage, Result::skipped, std::move(why), outcome.output + outcome.errors};
  }
};
using Checks = std::vector<Check>;

}  // namespace gpusetup
