#include "tools/micromamba.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/collections.h"
#include "base/files.h"
#include "base/json.h"
#include "base/log.h"
#include "base/programs.h"
#include "base/url.h"
#include "base/yaml.h"
#include "environment/environment.h"

namespace gpusetup {
namespace {

/// Earlier releases take a local package's SHA-256 for an MD5, or look in the wrong folder.
const Version oldest_micromamba({2, 1});

/// With --json, newer releases put their messages in the document and not on standard error.
Strings messages_of(const Json& answer, const platform::Outcome& outcome) {
  if (!answer.contains("log_history")) return {last_lines(outcome.errors, 20)};
  Strings messages;
  for (const Json& entry : answer["log_history"]) {
    const std::string level = entry.value("level", "");
    const std::string message = join(split(entry.value("message", ""), "\n"), "\n");
    if (level != "info" && level != "debug" && !has(join(messages), message)) {
      messages.push_back(message);
    }
  }
  return messages;
}

bool mentions_any(const std::string& text, const Strings& cues) {
  return std::ranges::any_of(cues, [&](const std::string& cue) { return has(text, cue); });
}

/// Whether a variable says where the channel is, or how to reach it. The other settings say how to
/// solve and to install, and are meant for the user's own environments.
bool is_about_channel(const std::string& name) {
  return mentions_any(
      name, {"CHANNEL", "SSL", "CERT", "PROXY", "REMOTE", "REPODATA", "SHARD", "TOKEN", "TIMEOUT",
             "RETRIES", "ROOT_PREFIX", "LOCKFILES", "_OVERRIDE_"});
}

bool is_conda_setting(const std::string& name) {
  return name.starts_with("CONDA_") || name.starts_with("MAMBA_");
}

/// micromamba parses this variable as a YAML list, where a comma or a bracket would end the path.
void set_package_cache(const fs::path& folder, Variables& variables) {
  variables["CONDA_PKGS_DIRS"] = yaml_scalar(folder.string());
}

/// Restores the login and the token, which micromamba hides in the URLs that it prints.
std::string package_address(const Json& record, const std::string& channel_url) {
  const std::string url = record.at("url");
  const Strings parts = split(url, "/");
  if (!has(url, "/t/*") || channel_url.empty()) return with_credentials_of(channel_url, url);
  return fmt::format("{}{}/{}", join_url(channel_url, ""), parts.at(parts.size() - 2),
                     parts.back());
}

Artifact read_package(const Json& record, const std::string& channel_url) {
  Artifact package{.name = record.at("name"),
                   .version = record.at("version"),
                   .url = package_address(record, channel_url),
                   .size = optional_field<std::uint64_t>(record, "size")};
  package.file_name = url_file_name(package.url);
  auto digest = Digest::parse(optional_field<std::string>(record, "sha256").value_or(""));
  if (!digest) {
    digest = Digest::parse("md5:" + optional_field<std::string>(record, "md5").value_or(""));
  }
  if (!digest || package.file_name.empty()) {
    fail(Exit::download, {.code = "no-digest",
                          .summary = fmt::format("cannot verify `{}`", package.url),
                          .cause = "its channel gives no hash for it",
                          .remedy = "index the channel with a current tool"});
  }
  package.digest = *digest;
  return package;
}

void add_package(const Json& record, const std::string& channel_url, const CondaQuery& query,
                 Solution& solution) {
  Artifact package = read_package(record, channel_url);
  const Strings parts = split(package.url, "/");
  const std::string& channel = parts.at(parts.size() - 3);
  if (!query.channels.empty() && channel != channel_name &&
      !(!channel_url.empty() &&
        without_credentials(package.url).starts_with(without_credentials(channel_url)))) {
    package.into = channel;
    for (const std::string& other : query.channels) {
      package.url = with_credentials_of(other, package.url);
    }
  }
  for (const std::string& spec : optional_field<Strings>(record, "depends").value_or(Strings())) {
    solution.dependencies[package.name].push_back(spec.substr(0, spec.find_first_of(" =<>[")));
  }
  solution.packages.push_back(package);
}

}  // namespace

const Artifact* Solution::find(const std::string& name) const {
  const auto found = std::ranges::find(packages, name, &Artifact::name);
  return found == packages.end() ? nullptr : &*found;
}

const CondaChannel& Micromamba::channel() {
  if (!channel_) channel_ = find_conda_channel(settings_.environment);
  return *channel_;
}

std::vector<Artifact> Micromamba::downloads_for(Platform platform) const {
  std::vector<Artifact> files;
  for (const bool is_package : {true, false}) {
    const auto downloads =
        catalog_.downloads_of(is_package ? "micromamba-package" : "micromamba", platform);
    if (downloads.empty()) continue;
    const Download& download = *downloads.front();
    files.push_back({.name = "micromamba", .url = download.url, .digest = download.digest});
    files.back().file_name = split(download.url, "/").back();
    files.back().size = download.size;
    files.back().layout = is_package ? Layout::plain : Layout::none;
  }
  return files;
}

Artifact Micromamba::download_for(Platform platform) {
  std::vector<Artifact> choices;
  for (Artifact& file : downloads_for(platform)) {
    const bool is_package = file.layout == Layout::plain;
    const std::string address = std::exchange(file.url, "");
    const bool is_at_hand = store_.can_have(file);
    if (!is_package) file.url = address;
    // A site that has its own conda-forge mirror often blocks every other server.
    if (is_package && (!channel().url.empty() ||
                       (!is_at_hand && find_program("micromamba", settings_.environment)))) {
      file.url = join_url(channel_address(), address);
    }
    if (is_at_hand) return file;
    if (!file.url.empty()) choices.push_back(file);
  }
  if (choices.empty()) {
    fail(Exit::download,
         {.code = "no-download",
          .summary = fmt::format("this recipe needs micromamba {} or newer, and PATH has none",
                                 oldest_micromamba.text()),
          .cause = fmt::format("the catalog has none for {} on {}", to_string(platform.os),
                               to_string(platform.arch)),
          .remedy = "install micromamba and put it on PATH"});
  }
  return choices.front();
}

std::string Micromamba::channel_address() {
  if (!channel().url.empty()) return channel().url;
  // Even a micromamba that is too old to install with can report the channel's address.
  const auto on_path = find_program("micromamba", settings_.environment);
  const platform::Outcome outcome =
      run_logged({.arguments = {(on_path ? *on_path : program()).string(), "config", "list",
                                "--json", "--all", "channel_alias"},
                  .environment = environment()});
  const Json answer = Json::parse(outcome.output, nullptr, /*allow_exceptions=*/false);
  const std::string alias = answer.is_object() ? answer.value("channel_alias", "") : "";
  if (alias.empty()) {
    fail(Exit::download, {.code = "index-unreachable",
                          .summary = "micromamba does not say where conda-forge is",
                          .cause = describe_failure(outcome),
                          .remedy = "set `channel_alias` in `~/.condarc`"});
  }
  channel_ = {join_url(alias, channel_name)};
  return channel_->url;
}

bool Micromamba::is_on_path() {
  const auto found = find_program("micromamba", settings_.environment);
  if (!found) return false;
  const platform::Outcome outcome = run_logged({{found->string(), "--version"}, environment()});
  return Version::leading(trim(outcome.output)) >= oldest_micromamba;
}

const fs::path& Micromamba::program() {
  if (!program_ && is_on_path()) program_ = find_program("micromamba", settings_.environment);
  if (program_) return *program_;

  const platform::Host host = platform::host();
  const Artifact file = download_for(host.platform);
  store_.acquire({file}, IntegrityCheck::hashes);
  if (file.layout == Layout::plain) {
    const char* inside = platform::is_windows() ? "Library/bin/micromamba.exe" : "bin/micromamba";
    return program_.emplace((store_.tree_of(file) / inside).make_preferred());
  }
  fs::permissions(store_.file_of(file), fs::perms::owner_exec, fs::perm_options::add);
  return program_.emplace(store_.file_of(file));
}

Variables Micromamba::environment() const {
  Variables variables = without_python_settings(settings_.environment);
  std::erase_if(variables, [](const auto& variable) {
    return is_conda_setting(variable.first) && !is_about_channel(variable.first);
  });
  const fs::path folder = home_.tools() / "micromamba";
  variables.emplace("MAMBA_ROOT_PREFIX", folder.string());  // Keep the user's, for its settings.
  set_package_cache(folder / "pkgs", variables);
  variables["XDG_CACHE_HOME"] = (folder / "cache").string();
  // Or micromamba would detect the local driver, which may soon change or not be the target's.
  variables["CONDA_OVERRIDE_CUDA"] = "";
  if (const std::string bundle = certificate_bundle(variables); !bundle.empty()) {
    variables.emplace("CURL_CA_BUNDLE", bundle);
  }
  return variables;
}

platform::Command Micromamba::solver(const CondaQuery& query, const Machine& machine,
                                     const fs::path& scratch) {
  platform::Command command{
      .arguments = {program().string(), "create", "--dry-run", "--json", "--yes", "--no-pin",
                    "--prefix", (home_.scratch() / "solve").string(), "--override-channels",
                    "--platform", conda_subdir(machine.platform())},
      .environment = environment(),
      .time_limit = std::chrono::minutes(20)};
  if (settings_.offline) command.arguments.emplace_back("--offline");
  // micromamba's faster parser cannot open a non-ASCII path, and then reports an empty channel.
  if (platform::is_windows() && !is_ascii(home_.root().string())) {
    command.arguments.emplace_back("--no-mamba-repodata-parsing");
  }
  if (machine.os == Os::windows) command.environment.emplace("CONDA_OVERRIDE_WIN", "10");
  if (machine.os == Os::macos && !machine.os_version.empty()) {
    command.environment["CONDA_OVERRIDE_OSX"] = machine.os_version;
  }
  if (machine.glibc) command.environment["CONDA_OVERRIDE_GLIBC"] = machine.glibc->text();
  if (query.cuda) command.environment["CONDA_OVERRIDE_CUDA"] = query.cuda->text();
  if (!channel().is_listed_by_address && query.channels.empty()) {
    append(command.arguments, {"--channel", channel_name});
    append(command.arguments, query.specs);
    return command;
  }
  // The request goes in a private file: the URL may hold a login, and command lines are public.
  make_private(scratch);
  Strings channels = {channel().is_listed_by_address ? channel().url : channel_name};
  append(channels, query.channels);
  if (!query.channels.empty()) command.arguments.emplace_back("--channel-priority=flexible");
  const Json request = {{"channels", channels}, {"dependencies", query.specs}};
  write_file(scratch / "request.yaml", request.dump());
  add_to_log("asking for " + request.dump());
  append(command.arguments, {"--file", (scratch / "request.yaml").string()});
  return command;
}

Solution Micromamba::solve(const CondaQuery& query, const Machine& machine) {
  const ScratchFolder scratch(home_.scratch());
  const platform::Command command = solver(query, machine, scratch.path());
  platform::Outcome outcome;
  Json answer;
  std::string said;
  // If part of the index fails to download, micromamba goes on and reports a false conflict.
  const auto had_to_retry = [&] { return has(said, "Retrying in"); };
  for (int tries = 0;
       tries == 0 || (tries == 1 && had_to_retry() && answer.contains("solver_problems"));
       ++tries) {
    outcome = run_logged(command);
    answer = Json::parse(outcome.output, nullptr, /*allow_exceptions=*/false);
    if (!answer.is_object()) answer = Json::object();
    said = join(messages_of(answer, outcome), "\n");
  }
  Solution solution;
  if (outcome.succeeded() && answer.contains("actions")) {
    // LINK lists every package, whereas FETCH leaves out those that micromamba has cached.
    for (const Json& record : answer["actions"].value("LINK", Json::array())) {
      add_package(record, channel().url, query, solution);
    }
    return solution;
  }
  const bool is_conflict = answer.contains("solver_problems");
  if (is_conflict && !settings_.offline && !had_to_retry()) return {.conflict = said};

  Finding finding{
      .code = "index-unreachable",
      .summary = fmt::format("cannot look up `{}` in conda-forge", join(query.specs, " ")),
      .cause = is_conflict ? "the channel gave only a part of its index" : last_lines(said, 12),
      .remedy = "check the network, the proxy variables and `~/.condarc`"};
  if (outcome.end != platform::Outcome::End::exited ||
      !(is_conflict || settings_.offline ||
        mentions_any(said, {"Download error", "Transfer finalized", "not loaded"}))) {
    finding.code = "helper-failed";
    finding.cause = "micromamba failed: " + (said.empty() ? describe_failure(outcome) : said);
    finding.remedy = remedy_for(outcome);
    fail(Exit::install, finding);
  }
  if (settings_.offline) {
    finding.remedy =
        "choosing packages needs their index: run `gpusetup bundle` where there is a network";
  }
  fail(Exit::download, finding);
}

void Micromamba::create(const fs::path& prefix, const std::vector<Artifact>& packages) {
  const ScratchFolder scratch(home_.scratch());
  const fs::path list_file = scratch.path() / "packages.txt";
  platform::Command command{
      .arguments = {program().string(), "create", "--yes", "--no-rc", "--offline", "--no-shortcuts",
                    "--no-pyc", "--prefix", prefix.string(), "--file", list_file.string()},
      .environment = environment()};
  Variables& variables = command.environment;
  // micromamba lists every environment it makes in ~/.conda, where a stack's do not belong.
  variables["HOME"] = variables["USERPROFILE"] = scratch.path().string();
  variables["MAMBA_ROOT_PREFIX"] = (home_.tools() / "micromamba").string();

  // A lasting cache would pass an edit of its hard links on to every later environment.
  set_package_cache(scratch.path() / "pkgs", variables);
  // On Windows micromamba unpacks only under an ASCII path within 260 characters, and that path
  // repeats the package's own path. A folder in the user's profile can guarantee neither.
  std::optional<ScratchFolder> workshop;
  if (platform::is_windows()) {
    workshop.emplace(value_of(variables, "PROGRAMDATA"),
                     "gpusetup-" + sha256_of(home_.root().string()).substr(0, 8));
    set_package_cache(workshop->path(), variables);
    command.arguments.emplace_back("--always-copy");  // A hard link would stay private.
  }
  std::string list = "@EXPLICIT\n";
  for (const Artifact& package : packages) {
    const fs::path file =
        workshop ? workshop->path() / "in" / package.file_name : store_.file_of(package);
    if (workshop) copy_writable(store_.file_of(package), file);
    list += fmt::format("{}#{}\n", file_url(file), package.digest.hex);
  }
  write_file(list_file, list);
  const platform::Outcome outcome = run_logged(command);
  if (!outcome.succeeded()) {
    fail(Exit::install,
         {.code = "install-failed",
          .summary = fmt::format("micromamba could not create `{}`", prefix.string()),
          .cause = describe_failure(outcome),
          .remedy = remedy_for(outcome)});
  }
}

}  // namespace gpusetup
