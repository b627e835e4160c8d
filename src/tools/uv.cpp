#include "tools/uv.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/collections.h"
#include "base/files.h"
#include "base/finding.h"
#include "base/programs.h"
#include "base/url.h"
#include "tools/pylock.h"

namespace gpusetup {
namespace {

constexpr const char* finished_mark = ".finished";
constexpr const char* uv_requirement = "uv>=0.9";

/// uv has names for glibc 2.17, 2.28, and 2.31 to 2.40.
std::string wheel_platform(const Machine& machine) {
  if (machine.package_os() == "windows") return machine.package_arch() + "-pc-windows-msvc";
  if (machine.package_os() == "macos") return machine.package_arch() + "-apple-darwin";
  const int glibc = machine.glibc ? machine.glibc->part(1) : 28;
  int named = std::min(glibc, 40);
  if (glibc < 31) named = glibc < 28 ? 17 : 28;
  return fmt::format("{}-manylinux_2_{}", machine.package_arch(), named);
}

/// The user's variables, less those that would point an installer at another Python or folder.
Variables isolated(Variables variables) {
  std::erase_if(variables, [](const auto& variable) {
    const std::string& name = variable.first;
    return name == "PYTHONPATH" || name == "PYTHONHOME" || name == "VIRTUAL_ENV" ||
           name == "CONDA_PREFIX" || (name.starts_with("UV_") && name != "UV_HTTP_TIMEOUT");
  });
  variables["PYTHONNOUSERSITE"] = "1";
  variables["UV_NO_CONFIG"] = "1";
  variables["UV_PYTHON_DOWNLOADS"] = "never";
  variables["NO_COLOR"] = "1";

  return variables;
}

/// Addresses go in variables, where other users cannot see a password in them.
void point_at_indexes(const PipSettings& pip, const WheelQuery& query, platform::Command& command) {
  Strings searched_first = pip.extra_indexes;
  if (!query.framework_index.empty()) {
    searched_first.insert(searched_first.begin(), query.framework_index);
  }
  if (!pip.index.empty()) command.environment["UV_DEFAULT_INDEX"] = pip.index;
  if (!searched_first.empty()) command.environment["UV_INDEX"] = join(searched_first, " ");
  // pip takes the best version from all of its indexes, and its settings are written for that.
  if (!pip.extra_indexes.empty()) command.environment["UV_INDEX_STRATEGY"] = "unsafe-best-match";
  if (pip.no_index) command.arguments.emplace_back("--no-index");

  Strings links = pip.find_links;
  links.push_back(query.find_links);
  for (const std::string& link : links) {
    // pip passes over a folder that is not there; uv would stop.
    if (has(link, "://") || fs::is_directory(link)) {
      command.arguments.push_back("--find-links=" +
                                  (has(link, "://") ? link : fs::absolute(link).string()));
    }
  }
  const std::string bundle =
      pip.certificate.empty() ? certificate_bundle(command.environment) : pip.certificate;
  if (!bundle.empty()) command.environment["SSL_CERT_FILE"] = bundle;
  command.environment["UV_NATIVE_TLS"] = "1";
}

void run_installer(platform::Command command, const Strings& files) {
  if (files.empty()) return;
  append(command.arguments, files);
  const platform::Outcome outcome = run_logged(command);
  if (outcome.succeeded()) return;
  fail(Exit::install,
       {.code = "install-failed",
        .summary = "could not install the Python packages",
        .cause = describe_failure(outcome),
        .remedy = "a package with no wheel is built offline: add what its build needs to "
                  "`packages`. Otherwise check that the disk has room"});
}

}  // namespace

CondaFolders Uv::programs() {
  const fs::path folder = home_.tools() / "uv";
  const fs::path finished = folder / finished_mark;
  if (!fs::exists(finished)) {
    progress_.say("fetching uv, which chooses and installs Python packages (once)");
    const platform::Host host = platform::host();
    // Python 3.11 can still run the setup.py of the oldest packages, to learn what they need.
    const Machine machine{.os = host.os, .arch = host.arch};
    Solution tools = micromamba_.solve({"python=3.11", "pip", uv_requirement}, machine);
    const bool channel_lacks_uv = !tools.conflict.empty();
    if (channel_lacks_uv) tools = micromamba_.solve({"python=3.11", "pip"}, machine);
    if (!tools.conflict.empty()) {
      fail(Exit::download, {.code = "not-available",
                            .summary = "conda-forge has no Python 3.11 for uv to use",
                            .cause = tools.conflict,
                            .remedy = "if your channel is a partial mirror, add these to it"});
    }
    store_.acquire(tools.packages);
    platform::remove_tree(folder);
    micromamba_.create(folder, tools.packages);
    if (channel_lacks_uv) fetch_from_index({folder});
    platform::sync_tree(folder);
    write_file(finished, "");
  }
  return {folder};
}

/// uv's makers publish it on PyPI too. pip checks it against the index's hash.
void Uv::fetch_from_index(const CondaFolders& folders) {
  const platform::Outcome outcome =
      run_logged({.arguments = {folders.interpreter().string(), "-I", "-m", "pip", "install",
                                "--no-cache-dir", "--only-binary=:all:", "--prefix",
                                folders.root.string(), "--no-user", uv_requirement},
                  .environment = isolated(settings_.environment)});
  if (outcome.succeeded()) return;
  fail(Exit::download, {.code = "not-available",
                        .summary = "neither conda-forge nor your Python index gave uv",
                        .cause = "pip failed: " + describe_failure(outcome),
                        .remedy = "if they are partial mirrors, add `uv` to either"});
}

PipSettings Uv::pip_settings() {
  const platform::Outcome outcome =
      run_logged({.arguments = {programs().interpreter().string(), "-I", "-Xutf8", "-m", "pip",
                                "config", "list"},
                  .environment = isolated(settings_.environment)});
  if (!outcome.succeeded()) {
    fail(Exit::bad_input, {.code = "bad-pip-settings",
                           .summary = "pip cannot read its settings",
                           .cause = describe_failure(outcome),
                           .remedy = "correct the file that it names"});
  }
  return read_pip_settings(outcome.output);
}

Solution Uv::solve(const WheelQuery& query, const Machine& machine) {
  const CondaFolders tools = programs();
  PipSettings pip = pip_settings();
  if (!query.index.empty()) {
    pip.index = query.index;
    pip.no_index = false;
  }
  const ScratchFolder scratch(home_.scratch());
  write_file(scratch.path() / "requirements.in", join(query.requirements, "\n") + "\n");
  write_file(scratch.path() / "constraints.in", join(query.constraints, "\n") + "\n");
  write_file(scratch.path() / "pylock.toml", pylock_of_versions(query.installed));

  platform::Command command{
      .arguments = {tools.program("uv").string(), "pip", "compile", "requirements.in", "--quiet",
                    "--constraints=constraints.in", "--output-file=pylock.toml",
                    "--python=" + tools.interpreter().string(),
                    "--python-version=" + query.python.text(),
                    "--python-platform=" + wheel_platform(machine),
                    "--cache-dir=" + (home_.tools() / "uv-cache").string()},
      .environment = isolated(settings_.environment),
      .directory = scratch.path()};
  if (query.alone) command.arguments.emplace_back("--no-deps");
  if (settings_.offline) command.arguments.emplace_back("--offline");
  if (const auto macos = Version::leading(machine.os_version); macos && machine.os == "macos") {
    command.environment["MACOSX_DEPLOYMENT_TARGET"] =
        Version({macos->part(0), macos->part(1)}).text();
  }
  point_at_indexes(pip, query, command);

  const platform::Outcome outcome = run_logged(command);
  if (!outcome.succeeded()) {
    if (has(outcome.errors, "No solution found") && !settings_.offline) {
      return {.conflict = last_lines(outcome.errors, 20)};
    }
    const bool is_misspelt = has(outcome.errors, "Couldn't parse requirement");
    fail(is_misspelt ? Exit::bad_input : Exit::download,
         {.code = is_misspelt ? "bad-value" : "index-unreachable",
          .summary = "cannot choose the Python packages",
          .cause = "uv failed: " + describe_failure(outcome),
          .remedy = is_misspelt ? "correct that entry of `packages`"
                                : "check the network, the proxy variables and pip's settings"});
  }
  Solution solution{read_pylock(read_file(scratch.path() / "pylock.toml"), scratch.path())};
  Strings indexes = pip.extra_indexes;
  indexes.push_back(pip.index);
  for (Artifact& package : solution.packages) {
    for (const std::string& index : indexes) package.url = with_credentials_of(index, package.url);
  }
  return solution;
}

void Uv::install(const fs::path& interpreter, const Version& python,
                 const std::vector<Artifact>& packages, const Variables& stack_variables) {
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

  platform::Command wheel_installer = pip;
  // uv cannot inspect an older Python, and is not fetched for a lock that needed no solving.
  if (python >= Version({3, 7}) && fs::exists(home_.tools() / "uv" / finished_mark)) {
    wheel_installer.arguments = {programs().program("uv").string(),
                                 "pip",
                                 "install",
                                 "--no-deps",
                                 "--offline",
                                 "--no-index",
                                 "--python=" + interpreter.string(),
                                 "--cache-dir=" + (scratch.path() / "cache").string()};
  }
  run_installer(wheel_installer, wheels);
  // Isolation would download build tools that nothing has pinned.
  pip.arguments.emplace_back("--no-build-isolation");
  run_installer(pip, sources);
}

}  // namespace gpusetup
