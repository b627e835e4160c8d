#include "studio/installer.h"

#include <fmt/core.h>

#include "base/collections.h"
#include "base/files.h"
#include "base/programs.h"

namespace gpusetup {
namespace {

/// The exit codes are in Microsoft's "Use command-line parameters to install Visual Studio".
std::string explain(const platform::Outcome& outcome) {
  static const std::map<int, std::string> meanings = {
      {740, "it needs an administrator's rights"},
      {1001, "the installer is already running"},
      {1618, "another installation is running"},
      {1003, "Visual Studio is open"},
      {8006, "Visual Studio is open"},
      {1602, "it was cancelled"},
      {5004, "it was cancelled"},
      {5007, "this computer does not meet its requirements"}};
  const std::string meaning = value_of(meanings, outcome.code);
  return meaning.empty() ? describe_failure(outcome)
                         : fmt::format("{} (exit code {})", meaning, outcome.code);
}

}  // namespace

Findings add_to_studio(const StudioAddition& addition) {
  // Installers from before 2020 have only vs_installer.exe, which does not always wait.
  fs::path program = fs::path(addition.installer_folder) / "setup.exe";
  if (!fs::exists(program)) program.replace_filename("vs_installer.exe");
  Strings arguments = {program.string(), "modify", "--installPath", addition.studio_path};
  for (const std::string& component : addition.components) append(arguments, {"--add", component});
  append(arguments, {"--quiet", "--norestart"});

  const platform::Outcome outcome = platform::run_as_administrator(arguments);
  if (outcome.succeeded()) return {};
  if (outcome.code == 3010 || outcome.code == 1641) {
    fail(Exit::reboot, {.code = "reboot-needed",
                        .summary = "Visual Studio's installer has finished, and wants a reboot",
                        .cause = fmt::format("it exited with code {}", outcome.code),
                        .remedy = "reboot, then run the same command"});
  }
  return {{.code = "studio-not-modified",
           .severity = Severity::warning,
           .summary = "could not " + addition.summary,
           .cause = explain(outcome),
           .remedy = "put that right and apply again; its logs are %TEMP%\\dd_*.log"}};
}

}  // namespace gpusetup
