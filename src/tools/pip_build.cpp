#include "tools/pip_build.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/finding.h"
#include "base/programs.h"
#include "tools/uv.h"

namespace gpusetup {

platform::Command pip_command(const fs::path& interpreter, const Variables& stack_variables,
                              const Strings& arguments) {
  platform::Command pip{
      .arguments = {interpreter.string(), "-m", "pip", "--disable-pip-version-check"},
      .environment = Uv::isolated(stack_variables)};
  append(pip.arguments, arguments);
  return pip;
}

void build_packages(const fs::path& interpreter, const Strings& files, const std::string& what,
                    const Variables& stack_variables, const Home& home, const fs::path& prefix) {
  if (files.empty()) return;
  const ScratchFolder scratch(home.scratch());
  // Isolation would download build tools that nothing has pinned.
  platform::Command pip = pip_command(interpreter, stack_variables,
                                      {"install", "--isolated", "--no-deps", "--no-index",
                                       "--no-cache-dir", "--no-compile", "--no-build-isolation"});
  pip.directory = scratch.path();
  pip.environment["TMPDIR"] = scratch.path().string();
  pip.environment["PIP_CONFIG_FILE"] = platform::is_windows() ? "nul" : "/dev/null";
  if (!prefix.empty()) append(pip.arguments, {"--ignore-installed", "--prefix=" + prefix.string()});
  append(pip.arguments, files);
  const platform::Outcome outcome = run_logged(pip);
  if (outcome.succeeded()) return;
  fail(Exit::install,
       {.code = "install-failed",
        .summary = "could not build " + what,
        .cause = describe_failure(outcome),
        .remedy =
            remedy_for(outcome) +
            ". Builds are offline: what one needs and does not declare must be in `packages`"});
}

}  // namespace gpusetup
