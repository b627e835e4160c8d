#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "base/files.h"
#include "base/finding.h"
#include "base/programs.h"
#include "base/url.h"
#include "tools/pylock.h"
#include "tools/uv.h"

namespace gpusetup {
namespace {

/// uv has names for glibc 2.17, 2.28, and 2.31 to 2.40.
std::string wheel_platform(const Machine& machine) {
  if (machine.package_os() == Os::windows) {
    return to_string(machine.platform().arch) + "-pc-windows-msvc";
  }
  if (machine.package_os() == Os::macos) {
    return to_string(machine.platform().arch) + "-apple-darwin";
  }
  const int glibc = machine.glibc ? machine.glibc->part(1) : 28;
  int named = std::min(glibc, 40);
  if (glibc < 31) named = glibc < 28 ? 17 : 28;
  return fmt::format("{}-manylinux_2_{}", to_string(machine.platform().arch), named);
}

/// uv can tie a package to one index only in a `pyproject.toml`.
std::string project_of_index(const WheelQuery& query) {
  toml::array names;
  toml::table sources;
  for (const std::string& name : query.from_framework_index) {
    names.push_back(name);
    sources.insert(name, toml::table{{"index", "framework"}});
  }
  const toml::table index{
      {"name", "framework"}, {"url", query.framework_index}, {"explicit", true}};
  std::ostringstream document;
  document << toml::table{
      {"project",
       toml::table{{"name", "gpusetup-stack"}, {"version", "0"}, {"dependencies", names}}},
      {"tool",
       toml::table{{"uv", toml::table{{"sources", sources}, {"index", toml::array{index}}}}}}};
  return document.str();
}

/// A URL may hold a password, so it goes in a variable or a private file, hidden from other users.
void point_at_indexes(const PipSettings& pip, const WheelQuery& query, platform::Command& command) {
  Strings searched_first = pip.extra_indexes;
  if (!query.from_framework_index.empty() && !pip.no_index) {
    write_file(command.directory / "pyproject.toml", project_of_index(query));
    command.arguments.emplace_back("pyproject.toml");
  } else if (!query.framework_index.empty()) {
    searched_first.insert(searched_first.begin(), query.framework_index);
  }
  if (!pip.index.empty()) command.environment["UV_DEFAULT_INDEX"] = with_escaped_logins(pip.index);
  for (std::string& index : searched_first) index = with_escaped_logins(index);
  if (!searched_first.empty()) command.environment["UV_INDEX"] = join(searched_first, " ");
  // pip takes the best version from all of its indexes, and its settings are written for that.
  if (!pip.extra_indexes.empty()) command.environment["UV_INDEX_STRATEGY"] = "unsafe-best-match";
  if (pip.no_index) command.arguments.emplace_back("--no-index");

  Strings places = pip.find_links;
  places.push_back(query.find_links);
  Strings links;
  for (const std::string& place : places) {
    if (has(place, "://")) {
      links.push_back(replace_all(with_escaped_logins(place), ",", "%2C"));
    } else if (fs::is_directory(place)) {  // pip passes over a folder that is not there; uv stops.
      links.push_back(file_url(fs::absolute(place)));
    }
  }
  if (!links.empty()) command.environment["UV_FIND_LINKS"] = join(links, ",");
  const std::string bundle =
      pip.certificate.empty() ? certificate_bundle(command.environment) : pip.certificate;
  if (!bundle.empty()) command.environment["SSL_CERT_FILE"] = bundle;
  command.environment["UV_SYSTEM_CERTS"] = "1";
}

/// Classifies a failure by uv's messages, which the tests check against the pinned release.
[[noreturn]] void explain_failure(const platform::Outcome& outcome, bool is_offline) {
  Finding finding{.code = "helper-failed",
                  .summary = "cannot choose the Python packages",
                  .cause = "uv failed: " + describe_failure(outcome),
                  .remedy = remedy_for(outcome)};
  const auto fail_if = [&](const Strings& cues, Exit exit, const char* code, const char* remedy) {
    if (std::ranges::none_of(cues,
                             [&](const std::string& cue) { return has(outcome.errors, cue); })) {
      return;
    }
    finding.code = code;
    finding.remedy = remedy;
    fail(exit, finding);
  };
  fail_if({"Couldn't parse requirement", "Distribution not found at"}, Exit::bad_input, "bad-value",
          "correct that entry of `packages`");
  fail_if({"The build backend returned an error"}, Exit::install, "build-failed",
          "that package has no wheel here, and its own build code failed: choose a version that "
          "has one, or correct what it names");
  fail_if({"valid authentication credentials", "403 Forbidden"}, Exit::download,
          "index-unreachable", "give the index's login in its address, or in `~/.netrc`");
  fail_if(
      {"Failed to fetch", "Failed to download", "No solution found"}, Exit::download,
      "index-unreachable",
      is_offline
          ? "choosing packages needs their index: run `gpusetup bundle` where there is a network"
          : "check the address that it names, the network and the proxy variables");
  fail(Exit::install, finding);
}

}  // namespace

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
  make_private(scratch.path());
  std::string requirements;
  for (const std::string& each : query.requirements) {
    requirements += with_escaped_logins(each) + "\n";
  }
  write_file(scratch.path() / "requirements.in", requirements);
  write_file(scratch.path() / "constraints.in", join(query.constraints, "\n") + "\n");
  write_file(scratch.path() / "pylock.toml", pylock_of_versions(query.installed));

  const fs::path cache = home_.tools() / "uv-cache";
  const std::string addresses = join(
      {requirements, pip.index, join(pip.extra_indexes, "\n"), join(pip.find_links, "\n")}, "\n");
  if (without_credentials(addresses) != addresses) {  // uv keeps an address's query in its cache.
    fs::create_directories(cache);
    make_private(cache);
  }

  platform::Command command{
      .arguments = {tools.program("uv").string(), "pip", "compile", "requirements.in", "--quiet",
                    "--constraints=constraints.in", "--output-file=pylock.toml",
                    "--python=" + tools.interpreter().string(),
                    "--python-version=" + query.python.text(),
                    "--python-platform=" + wheel_platform(machine),
                    "--cache-dir=" + cache.string()},
      .environment = isolated(settings_.environment),
      .directory = scratch.path()};
  if (query.alone) command.arguments.emplace_back("--no-deps");
  if (settings_.offline) command.arguments.emplace_back("--offline");
  if (const auto macos = Version::leading(machine.os_version); macos && machine.os == Os::macos) {
    command.environment["MACOSX_DEPLOYMENT_TARGET"] =
        Version({macos->part(0), macos->part(1)}).text();
  }
  point_at_indexes(pip, query, command);

  const platform::Outcome outcome = run_logged(command);
  if (!outcome.succeeded()) {
    // A refused login looks like a missing package. But PyTorch's index does answer 403 for those.
    const bool was_refused =
        has(outcome.errors, "401 Unauthorized") ||
        (has(outcome.errors, "403 Forbidden") && query.framework_index.empty());
    if (!has(outcome.errors, "No solution found") || was_refused || settings_.offline) {
      explain_failure(outcome, settings_.offline);
    }
    return {.conflict = last_lines(outcome.errors, 20)};
  }
  Solution solution{read_pylock(read_file(scratch.path() / "pylock.toml"), scratch.path())};
  Strings indexes = pip.extra_indexes;
  indexes.push_back(pip.index);
  for (Artifact& package : solution.packages) {
    for (const std::string& index : indexes) package.url = with_credentials_of(index, package.url);
  }
  return solution;
}

}  // namespace gpusetup
