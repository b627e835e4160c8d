#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "base/collections.h"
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
std::string project_of_indexes(const std::map<std::string, std::string>& package_indexes) {
  toml::array names;
  toml::table sources;
  toml::array indexes;
  Strings urls;
  for (const auto& [package, url] : package_indexes) {
    const bool is_new = !contains(urls, url);
    add_once(urls, url);
    const std::string name = fmt::format("index-{}", std::ranges::find(urls, url) - urls.begin());
    names.push_back(package);
    sources.insert(package, toml::table{{"index", name}});
    if (is_new) {
      indexes.push_back(
          toml::table{{"name", name}, {"url", with_escaped_logins(url)}, {"explicit", true}});
    }
  }
  std::ostringstream document;
  document << toml::table{
      {"project",
       toml::table{{"name", "gpusetup-stack"}, {"version", "0"}, {"dependencies", names}}},
      {"tool", toml::table{{"uv", toml::table{{"sources", sources}, {"index", indexes}}}}}};
  return document.str();
}

std::string settings_of_packages(const std::vector<DescribedPackage>& packages) {
  toml::array entries;
  for (const DescribedPackage& package : packages) {
    toml::array requirements;
    toml::array extras;
    for (const std::string& text : package.requirements) {
      requirements.push_back(text);
      const std::size_t extra = text.find("extra ==");
      if (extra != std::string::npos) extras.push_back(split(text.substr(extra), "'\"").at(1));
    }
    const Strings words = split(package.pin, "=");
    entries.push_back(toml::table{{"name", words.front()},
                                  {"version", words.back()},
                                  {"requires-dist", requirements},
                                  {"provides-extras", extras}});
  }
  std::ostringstream document;
  document << toml::table{{"dependency-metadata", entries}};
  return document.str();
}

/// Everything of the query but its indexes, as options and as files in the command's folder.
void add_choices(const WheelQuery& query, const std::vector<DescribedPackage>& described,
                 platform::Command& command) {
  const auto add_file = [&](const std::string& option, const std::string& name,
                            const Strings& lines) {
    if (lines.empty() && !option.empty()) return;
    std::string text;
    for (const std::string& line : lines) text += with_escaped_logins(line) + "\n";
    write_file(command.directory / name, text);
    command.arguments.push_back(option + name);
  };
  add_file("", "requirements.in", query.requirements);
  add_file("--constraints=", "constraints.in", query.constraints);
  add_file("--overrides=", "overrides.in", query.overrides);
  add_file("--excludes=", "excludes.in", query.excluded);
  if (!described.empty()) {
    add_file("--config-file=", "settings.toml", {settings_of_packages(described)});
  }
  write_file(command.directory / "pylock.toml", pylock_of_versions(query.installed));
  Strings& arguments = command.arguments;
  if (query.alone) arguments.emplace_back("--no-deps");
  if (query.lowest) arguments.emplace_back("--resolution=lowest");
  if (query.prereleases) arguments.emplace_back("--prerelease=allow");
  for (const std::string& name : query.only_binary) arguments.push_back("--only-binary=" + name);
  for (const std::string& name : query.no_binary) arguments.push_back("--no-binary=" + name);
  if (!query.as_of) return;
  // uv would read a bare date in the local time zone.
  const auto end_of = [](Date date) { return date_text(date) + "T23:59:59Z"; };
  arguments.push_back("--exclude-newer=" + end_of(*query.as_of));
  for (const auto& [name, date] : query.own_dates) {
    arguments.push_back(
        fmt::format("--exclude-newer-package={}={}", name, date ? end_of(*date) : "false"));
  }
}

/// What follows `start` in the text, up to a backtick.
std::string quoted_after(const std::string& text, std::string_view start) {
  const std::size_t at = text.find(start);
  if (at == std::string::npos) return "";
  return text.substr(at + start.size(), text.find('`', at + start.size()) - at - start.size());
}

/// From "Metadata for `gym` (v0.21.0) could not be parsed" or, if uv read it out of the wheel, "The
/// structure of `gym` (v0.21.0) was invalid". Earlier pips took such releases.
std::string newest_with_bad_metadata(const Strings& lines) {
  std::string pin;
  std::optional<Version> newest;
  for (const std::string& line : lines) {
    const std::string name =
        quoted_after(line, "Metadata for `") + quoted_after(line, "The structure of `");
    const Strings pieces = split(line, "()");
    if (name.empty() || pieces.size() < 2 || Version::leading(pieces[1].substr(1)) <= newest) {
      continue;
    }
    newest = Version::leading(pieces[1].substr(1));
    pin = name + "==" + pieces[1].substr(1);
  }
  return pin;
}

/// The conflict, with the packages that uv's hints say the date has hidden.
Solution read_conflict(const std::string& errors) {
  Solution solution;
  Strings lines;
  for (const std::string& line : split(errors, "\r\n")) {
    if (!has(line, "was filtered by `exclude-newer")) {
      lines.push_back(line);
      continue;
    }
    const std::string_view published = "was published at ";
    const std::size_t day = line.find(published);
    solution.hidden[quoted_after(line, "`")] =
        day == std::string::npos ? std::nullopt : parse_date(line.substr(day + published.size()));
  }
  solution.conflict = last_lines(join(lines, "\n"), 20);
  solution.unbuilt = newest_with_bad_metadata(lines);
  return solution;
}

/// A URL may hold a password, so it goes in a variable or a private file, hidden from other users.
void point_at_indexes(const PipSettings& pip, const WheelQuery& query, platform::Command& command) {
  Strings searched_first = pip.extra_indexes;
  std::map<std::string, std::string> tied = query.package_indexes;
  for (const std::string& name : query.from_framework_index) tied[name] = query.framework_index;
  if (!tied.empty() && !pip.no_index) {
    write_file(command.directory / "pyproject.toml", project_of_indexes(tied));
    command.arguments.emplace_back("pyproject.toml");
  }
  if (!query.framework_index.empty() && query.from_framework_index.empty()) {
    searched_first.insert(searched_first.begin(), query.framework_index);
  }
  if (!pip.index.empty()) command.environment["UV_DEFAULT_INDEX"] = with_escaped_logins(pip.index);
  for (std::string& index : searched_first) index = with_escaped_logins(index);
  if (!searched_first.empty()) command.environment["UV_INDEX"] = join(searched_first, " ");
  // pip takes the best version from all of its indexes, and its settings are written for that.
  if (!pip.extra_indexes.empty()) command.environment["UV_INDEX_STRATEGY"] = "unsafe-best-match";
  if (pip.no_index) command.arguments.emplace_back("--no-index");

  Strings links;
  for (const std::string& address : pip.find_links) {
    const std::string place = local_path(address).value_or(address).string();
    if (has(place, "://") || fs::is_regular_file(place)) {
      links.push_back(replace_all(with_escaped_logins(address), ",", "%2C"));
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
  if (pip_settings_) return *pip_settings_;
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
  return pip_settings_.emplace(read_pip_settings(outcome.output));
}

Solution Uv::solve(const WheelQuery& query, const Machine& machine) {
  const CondaFolders tools = programs();
  PipSettings pip = pip_settings();
  if (!query.index.empty()) {
    pip.index = query.index;
    pip.no_index = false;
  }
  append(pip.extra_indexes, query.extra_indexes);
  append(pip.find_links, query.find_links);
  pip.no_index = pip.no_index || query.no_index;
  const ScratchFolder scratch(home_.scratch());
  make_private(scratch.path());

  const fs::path cache = home_.tools() / "uv-cache";
  const std::string addresses = join({join(query.requirements, "\n"), pip.index,
                                      join(pip.extra_indexes, "\n"), join(pip.find_links, "\n")},
                                     "\n");
  if (without_credentials(addresses) != addresses) {  // uv keeps an address's query in its cache.
    fs::create_directories(cache);
    make_private(cache);
  }

  platform::Command command{
      .arguments = {tools.program("uv").string(), "pip", "compile", "--quiet",
                    "--output-file=pylock.toml", "--python=" + tools.interpreter().string(),
                    "--python-version=" + query.python.text(),
                    "--python-platform=" + wheel_platform(machine),
                    "--cache-dir=" + cache.string()},
      .environment = isolated(settings_.environment),
      .directory = scratch.path()};
  // These are facts about files, so a later query need not fail to learn them again.
  for (const DescribedPackage& package : query.described) {
    if (std::ranges::count(described_, package.pin, &DescribedPackage::pin) == 0) {
      described_.push_back(package);
    }
  }
  add_choices(query, described_, command);
  if (settings_.offline) command.arguments.emplace_back("--offline");
  if (const auto macos = Version::leading(machine.os_version); macos && machine.os == Os::macos) {
    command.environment["MACOSX_DEPLOYMENT_TARGET"] =
        Version({macos->part(0), macos->part(1)}).text();
  }
  point_at_indexes(pip, query, command);

  const platform::Outcome outcome = run_logged(command);
  if (!outcome.succeeded()) {
    for (const char* start : {"Failed to download and build `", "Failed to build `"}) {
      const std::string unbuilt = quoted_after(outcome.errors, start);
      if (!unbuilt.empty() && !has(outcome.errors, "Failed to fetch") && !settings_.offline) {
        return {.conflict = describe_failure(outcome), .unbuilt = unbuilt};
      }
    }
    // A refused login looks like a missing package. But PyTorch's index does answer 403 for those.
    const bool was_refused = has(outcome.errors, "401 Unauthorized") ||
                             (has(outcome.errors, "403 Forbidden") &&
                              query.framework_index.empty() && query.package_indexes.empty());
    if (!has(outcome.errors, "No solution found") || was_refused || settings_.offline) {
      explain_failure(outcome, settings_.offline);
    }
    return read_conflict(outcome.errors);
  }
  Solution solution =
      read_pylock(read_file(scratch.path() / "pylock.toml"), scratch.path(), query.hashes);
  Strings indexes = pip.extra_indexes;
  indexes.push_back(pip.index);
  append(indexes, pip.find_links);
  for (const auto& [name, url] : query.package_indexes) indexes.push_back(url);
  for (Artifact& package : solution.packages) {
    for (const std::string& index : indexes) package.url = with_credentials_of(index, package.url);
  }
  return solution;
}

}  // namespace gpusetup
