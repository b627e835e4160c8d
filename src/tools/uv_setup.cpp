// Getting the catalog's uv, and the variables that it runs with.
#include <fmt/core.h>

#include <algorithm>

#include "base/collections.h"
#include "base/files.h"
#include "base/programs.h"
#include "environment/environment.h"
#include "tools/uv.h"

namespace gpusetup {
namespace {

constexpr const char* finished_mark = ".finished";
constexpr const char* package_component = "uv-package";
constexpr const char* wheel_component = "uv-wheel";

}  // namespace

Variables Uv::isolated(const Variables& users) {
  Variables variables = without_python_settings(users);
  std::erase_if(variables, [](const auto& variable) {
    const std::string& name = variable.first;
    return contains(Strings{"PIP_TARGET", "PIP_PREFIX", "PIP_ROOT", "PIP_CONSTRAINT"}, name) ||
           (name.starts_with("UV_") && !name.starts_with("UV_HTTP_"));
  });
  variables["PIP_REQUIRE_VIRTUALENV"] = "0";
  variables["PYTHONNOUSERSITE"] = "1";
  variables["UV_NO_CONFIG"] = "1";
  variables["UV_PYTHON_DOWNLOADS"] = "never";
  variables["NO_COLOR"] = "1";
  return variables;
}

std::string Uv::pinned_version() const {
  const platform::Host host = platform::host();
  Version newest;
  for (const char* component : {package_component, wheel_component}) {
    for (const Download* file : catalog_.downloads_of(component, host.platform)) {
      newest = std::max(newest, file->version);
    }
  }
  return newest.text();
}

std::vector<const Download*> Uv::pinned(const std::string& component) const {
  const platform::Host host = platform::host();
  std::vector<const Download*> files = catalog_.downloads_of(component, host.platform);
  const std::string version = pinned_version();
  std::erase_if(files, [&](const Download* file) { return file->version.text() != version; });
  return files;
}

bool Uv::has_programs() const {
  const auto version = try_read_file(home_.tools() / "uv" / finished_mark);
  // Offline, the pinned uv cannot be fetched, and an earlier release is better than none.
  return version && (*version == pinned_version() || settings_.offline);
}

CondaFolders Uv::programs() {
  const fs::path folder = home_.tools() / "uv";
  if (has_programs()) return {folder};
  require_place_for_python(home_);
  progress_.say("fetching uv, which chooses Python packages (once)");
  const platform::Host host = platform::host();
  const Machine machine{.os = host.platform.os, .arch = host.platform.arch};
  // Python 3.11 can still run the setup.py of the oldest packages, to learn what they need.
  const Strings python = {"python=3.11", "pip"};
  Solution tools;
  for (const Download* package : pinned(package_component)) {
    Strings specs = python;
    const std::string build = split(fs::path(package->url).stem().string(), "-").back();
    specs.push_back(fmt::format("uv=={}={}", package->version.text(), build));
    tools = micromamba_.solve({specs}, machine);
    // Accept the channel's uv only if its hash is the one in the catalog.
    std::erase_if(tools.packages, [&](const Artifact& file) {
      return file.name == "uv" && file.digest != package->digest;
    });
  }
  if (tools.packages.empty()) tools = micromamba_.solve({python}, machine);
  if (!tools.conflict.empty()) {
    fail(Exit::download, {.code = "not-available",
                          .summary = "conda-forge has no Python 3.11 for uv to use",
                          .cause = tools.conflict,
                          .remedy = "if your channel is a partial mirror, add these to it"});
  }
  store_.acquire(tools.packages);
  home_.drop_tool("uv");
  micromamba_.create(folder, tools.packages);
  if (tools.find("uv") == nullptr) fetch_from_index({folder});
  platform::sync_tree(folder);
  write_file(folder / finished_mark, pinned_version());
  return {folder};
}

/// Installs uv with pip where conda-forge lacks it, since uv's makers publish it on PyPI too.
void Uv::fetch_from_index(const CondaFolders& folders) {
  std::string requirement = "uv==" + pinned_version();
  for (const Download* wheel : pinned(wheel_component)) {
    requirement += " --hash=" + wheel->digest.text();
  }
  const ScratchFolder scratch(home_.scratch());
  write_file(scratch.path() / "uv.txt", requirement + "\n");
  const platform::Outcome outcome = run_logged(
      {.arguments = {folders.interpreter().string(), "-I", "-m", "pip", "install", "--no-cache-dir",
                     "--only-binary=:all:", "--prefix", folders.root.string(), "--no-user",
                     "--require-hashes", "--requirement", (scratch.path() / "uv.txt").string()},
       .environment = isolated(settings_.environment)});
  if (outcome.succeeded()) return;
  fail(Exit::download,
       {.code = has(outcome.errors, "DO NOT MATCH THE HASHES") ? "hash-mismatch" : "not-available",
        .summary = fmt::format("neither conda-forge nor your Python index gave uv {} with the "
                               "catalog's hash",
                               pinned_version()),
        .cause = "pip failed: " + describe_failure(outcome),
        .remedy = "if they are partial mirrors, add that release to either"});
}

}  // namespace gpusetup
