#include "base/collections.h"
#include "base/files.h"
#include "base/programs.h"
#include "tools/uv.h"

namespace gpusetup {
namespace {

void run_installer(platform::Command command, const Strings& files, bool builds) {
  if (files.empty()) return;
  append(command.arguments, files);
  const platform::Outcome outcome = run_logged(command);
  if (outcome.succeeded()) return;
  fail(Exit::install,
       {.code = "install-failed",
        .summary = builds ? "could not build the Python packages that have no wheel"
                          : "could not install the Python packages",
        .cause = describe_failure(outcome),
        .remedy = remedy_for(outcome) +
                  (builds ? ". Builds are offline: what one needs must be in `packages`" : "")});
}

}  // namespace

void Uv::install(const Lock& lock, const fs::path& root, const std::vector<Artifact>& packages,
                 const Variables& stack_variables, const fs::path& prefix) {
  const fs::path interpreter = StackFolders{root}.python().interpreter();
  const auto python = Version::leading(value_of(lock[Part::python].versions, "python"));
  Strings wheels;
  Strings sources;
  for (const Artifact& package : packages) {
    (is_wheel(package) ? wheels : sources).push_back(store_.file_of(package).string());
  }
  const ScratchFolder scratch(home_.scratch());
  platform::Command pip{
      .arguments = {interpreter.string(), "-m", "pip", "install", "--isolated", "--no-deps",
                    "--no-index", "--no-cache-dir", "--no-compile", "--disable-pip-version-check"},
      .environment = isolated(stack_variables),
      .directory = scratch.path()};
  pip.environment["TMPDIR"] = scratch.path().string();
  pip.environment["PIP_CONFIG_FILE"] = platform::is_windows() ? "nul" : "/dev/null";

  if (!prefix.empty()) append(pip.arguments, {"--ignore-installed", "--prefix=" + prefix.string()});

  platform::Command wheel_installer = pip;
  // uv cannot inspect an older Python, and is not fetched for a lock that needed no solving.
  if (python >= Version({3, 7}) && has_programs()) {
    wheel_installer.arguments = {programs().program("uv").string(),
                                 "pip",
                                 "install",
                                 "--no-deps",
                                 "--offline",
                                 "--no-index",
                                 "--python=" + interpreter.string(),
                                 "--cache-dir=" + (scratch.path() / "cache").string()};
    if (!prefix.empty()) wheel_installer.arguments.push_back("--prefix=" + prefix.string());
  }
  run_installer(wheel_installer, wheels, /*builds=*/false);
  // Isolation would download build tools that nothing has pinned.
  pip.arguments.emplace_back("--no-build-isolation");
  run_installer(pip, sources, /*builds=*/true);
}

}  // namespace gpusetup
