// Changes to the machine's drivers, as data.
#pragma once

#include <map>
#include <optional>

#include "base/artifact.h"
#include "base/finding.h"
#include "base/text.h"
#include "base/version.h"

namespace gpusetup {

/// In a command, a placeholder for the step's file or, for a disk image, for the package on it.
constexpr const char* file_mark = "{file}";

struct DriverCommand {
  Strings arguments;
  bool may_fail = false;
};

/// One step of a driver change. It runs as an administrator, in the order of its fields.
struct DriverStep {
  std::string id;
  std::string summary;
  /// The file that the step needs. If it has no digest, it must have NVIDIA's signature.
  std::optional<Artifact> file;
  /// Files to write, by path. A path with no content is deleted.
  std::map<std::string, std::optional<std::string>> writes;
  std::vector<DriverCommand> commands;
  std::string key_to_enrol;  ///< For Secure Boot, which loads only modules signed with a known key.
  bool needs_reboot = false;  ///< Reboot even if the driver seems to work afterwards.
  Strings packages;           ///< What the commands install from the machine's repositories.
  bool packages_are_offered = false;  ///< Whether the repositories are known to have them.
  std::string advice;                 ///< The hint to show if the step fails.
};

/// What `rollback --driver` goes back to.
struct PreviousDriver {
  std::string version;  ///< Empty if there was none.
  std::map<std::string, std::string> packages;
  bool was_from_installer = false;  ///< On Linux, NVIDIA's `.run` file.
  std::string cuda_driver;
  bool switched_graphics = false;
};

struct DriverPlan {
  std::vector<DriverStep> steps;
  /// The branch that the machine should then report; nothing if a further `apply` has more to do.
  std::optional<Version> result;
  PreviousDriver previous;
  Findings findings;  ///< With an error among them, there are no steps.
};

[[nodiscard]] inline DriverPlan no_driver(std::string summary, std::string cause,
                                          std::string remedy) {
  return {.findings = {{"driver-unavailable", Severity::error, std::move(summary), std::move(cause),
                        std::move(remedy)}}};
}

[[nodiscard]] inline Finding irreversible(std::string cause) {
  return {"driver-irreversible", Severity::warning,
          "`gpusetup rollback --driver` could not undo this change of driver", std::move(cause)};
}

}  // namespace gpusetup
