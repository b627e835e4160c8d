// Runs checks, each in a child process with a time limit.
#pragma once

#include <chrono>
#include <filesystem>
#include <set>

#include "base/progress.h"
#include "base/text.h"
#include "machine/machine.h"
#include "verify/check.h"

namespace gpusetup {

constexpr const char* no_gpu = "this machine has no NVIDIA GPU";
constexpr std::chrono::minutes usual_time_limit{10};
/// Long enough for a driver to compile a whole library's PTX for a newer card.
constexpr std::chrono::minutes library_time_limit{30};

struct CheckRunner {
  const Machine& host;
  Variables variables;
  std::filesystem::path scratch;                   ///< Where folders for builds may be made.
  std::optional<std::chrono::seconds> time_limit;  ///< The user's limit; overrides each check's.
  Progress& progress;

  Checks checks;                  ///< The results so far.
  std::size_t cuda_devices = 0;   ///< How many the driver shows, once that is known.
  std::set<std::string> imports;  ///< The modules that the last framework's checks looked for.

  /// Records the result, and reports it as progress unless the check was skipped.
  void add(const Check& check);
  void announce(const Check& check) const;

  [[nodiscard]] platform::Command command(Strings arguments,
                                          const std::filesystem::path& folder = {},
                                          std::chrono::seconds limit = usual_time_limit) const;
  /// A command that runs gpusetup itself as the `inspect` child process, with these arguments.
  [[nodiscard]] platform::Command inspection(const Strings& arguments,
                                             std::chrono::seconds limit = usual_time_limit) const;
  /// Runs `program` as `run_check` does and adds the result, or a skip if there is no GPU.
  void add_on_gpu(const std::string& name, const platform::Command& program);
};

/// Passes only if the program exits with 0 and prints something. Its last line is the detail.
[[nodiscard]] Check judge_outcome(const Check& check, const platform::Outcome& outcome);
[[nodiscard]] Check run_check(const Check& check, const platform::Command& command);

}  // namespace gpusetup
