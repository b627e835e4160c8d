#include "tools/micromamba.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/collections.h"
#include "base/files.h"
#include "base/json.h"
#include "base/programs.h"
#include "base/url.h"

namespace gpusetup {
namespace {

/// With --json, micromamba's messages are in the document rather than on standard error.
std::string first_errors(const Json& answer) {
  Strings messages;
  for (const Json& entry : answer.value("log_history", Json::array())) {
    const std::string level = entry.value("level", "");
    const std::string message = join(split(entry.value("message", ""), "\n"), "\n");
    if (level != "info" && level != "debug" && messages.size() < 2 &&
        !has(join(messages), message)) {
      messages.push_back(message);
    }
  }
  return join(messages, "\n");
}

Artifact read_package(const Json& record, const std::string& channel_url) {
  Artifact package{.name = record.at("name"),
                   .version = record.at("version"),
                   .url = with_credentials_of(channel_url, record.at("url")),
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

}  // namespace

const Artifact* Solution::find(const std::string& name) const {
  const auto found = std::ranges::find(packages, name, &Artifact::name);
  return found == packages.end() ? nullptr : &*found;
}

const CondaChannel& Micromamba::channel() {
  if (!channel_) channel_ = find_conda_channel(settings_.environment);
  return *channel_;
}

Artifact Micromamba::download_for(const std::string& os, const std::string& arch) {
  std::vector<Artifact> choices;
  for (const bool is_package : {true, false}) {
    const auto downloads =
        catalog_.downloads_of(is_package ? "micromamba-package" : "micromamba", os, arch);
    if (downloads.empty()) continue;
    const Download& download = *downloads.front();
    Artifact file{.name = "micromamba",
                  .file_name = split(download.url, "/").back(),
                  .digest = download.digest,
                  .size = download.size,
                  .layout = is_package ? Layout::plain : Layout::none};
    const bool is_at_hand = store_.can_have(file);
    if (!is_package) file.url = download.url;
    // A site that has its own conda-forge often lets nothing else through.
    if (is_package && (!channel().url.empty() ||
                       (!is_at_hand && find_program("micromamba", settings_.environment)))) {
      file.url = join_url(channel_address(), download.url);
    }
    if (is_at_hand) return file;
    if (!file.url.empty()) choices.push_back(file);
  }
  if (choices.empty()) {
    fail(Exit::download, {.code = "no-download",
                          .summary = "this recipe needs micromamba, and there is none on PATH",
                          .cause = fmt::format("the catalog has none for {} on {}", os, arch),
                          .remedy = "install micromamba and put it on PATH"});
  }
  return choices.front();
}

std::string Micromamba::channel_address() {
  if (!channel().url.empty()) return channel().url;
  const platform::Outcome outcome = run_logged(
      {.arguments = {program().string(), "config", "list", "--json", "--all", "channel_alias"},
       .environment = environment()});
  const Json answer = Json::parse(outcome.output, nullptr, /*allow_exceptions=*/false);
  const std::string alias = answer.is_object() ? answer.value("channel_alias", "") : "";
  if (alias.empty()) {
    fail(Exit::download, {.code = "index-unreachable",
                          .summary = "micromamba does not say where conda-forge is",
                          .cause = describe_failure(outcome),
                          .remedy = "set `channel_alias` in `~/.condarc`"});
  }
  channel_ = {channel().argument, join_url(alias, "conda-forge")};
  return channel_->url;
}

const fs::path& Micromamba::program() {
  if (!program_) program_ = find_program("micromamba", settings_.environment);
  if (program_) return *program_;

  const platform::Host host = platform::host();
  const Artifact file = download_for(host.os, host.arch);
  store_.acquire({file}, Scrutiny::hashes);
  if (file.layout == Layout::plain) {
    const char* inside = platform::is_windows() ? "Library/bin/micromamba.exe" : "bin/micromamba";
    return program_.emplace((store_.tree_of(file) / inside).make_preferred());
  }
  fs::permissions(store_.file_of(file), fs::perms::owner_exec, fs::perm_options::add);
  return program_.emplace(store_.file_of(file));
}

Variables Micromamba::environment() const {
  Variables variables = settings_.environment;
  const fs::path folder = home_.tools() / "micromamba";
  variables.erase("CONDA_PREFIX");
  variables.emplace("MAMBA_ROOT_PREFIX", folder.string());  // The user's own may hold settings.
  variables["CONDA_PKGS_DIRS"] = (folder / "pkgs").string();
  variables["XDG_CACHE_HOME"] = (folder / "cache").string();
  // Or it would go by this machine's driver, which may be about to change or not be the one meant.
  variables["CONDA_OVERRIDE_CUDA"] = "";
  if (const std::string bundle = certificate_bundle(variables); !bundle.empty()) {
    variables.emplace("CURL_CA_BUNDLE", bundle);
  }
  return variables;
}

Solution Micromamba::solve(const Strings& specs, const Machine& machine) {
  platform::Command command{
      .arguments = {program().string(), "create", "--dry-run", "--json", "--yes", "--prefix",
                    (home_.scratch() / "solve").string(), "--override-channels", "--channel",
                    channel().argument, "--platform",
                    conda_subdir(machine.package_os(), machine.package_arch())},
      .environment = environment(),
      .time_limit = std::chrono::minutes(20)};
  if (settings_.offline) command.arguments.emplace_back("--offline");
  // Its faster parser cannot open such a path, and then says that the channel is empty.
  if (platform::is_windows() && !is_ascii(home_.root().string())) {
    command.arguments.emplace_back("--no-mamba-repodata-parsing");
  }
  if (machine.os == "windows") command.environment.emplace("CONDA_OVERRIDE_WIN", "10");
  if (machine.os == "macos" && !machine.os_version.empty()) {
    command.environment["CONDA_OVERRIDE_OSX"] = machine.os_version;
  }
  if (machine.glibc) command.environment["CONDA_OVERRIDE_GLIBC"] = machine.glibc->text();
  append(command.arguments, specs);

  const platform::Outcome outcome = run_logged(command);
  Json answer = Json::parse(outcome.output, nullptr, /*allow_exceptions=*/false);
  if (!answer.is_object()) answer = Json::object();
  Solution solution;
  if (outcome.succeeded() && answer.contains("actions")) {
    // FETCH would leave out what micromamba has cached.
    for (const Json& record : answer["actions"].value("LINK", Json::array())) {
      solution.packages.push_back(read_package(record, channel().url));
    }
    return solution;
  }
  const std::string errors = first_errors(answer);
  if (answer.contains("solver_problems") && !settings_.offline) {
    solution.conflict = errors.empty() ? answer["solver_problems"].dump() : errors;
    return solution;
  }
  fail(Exit::download,
       {.code = "index-unreachable",
        .summary = fmt::format("cannot look up `{}` in conda-forge", join(specs, " ")),
        .cause = errors.empty() ? "micromamba failed: " + describe_failure(outcome) : errors,
        .remedy = settings_.offline ? "choosing packages needs their index: run `gpusetup bundle` "
                                      "where there is a network"
                                    : "check the network, the proxy variables and `~/.condarc`"});
}

void Micromamba::create(const fs::path& prefix, const std::vector<Artifact>& packages) {
  const ScratchFolder scratch(home_.scratch());
  const fs::path list_file = scratch.path() / "packages.txt";
  platform::Command command{
      .arguments = {program().string(), "create", "--yes", "--no-rc", "--offline", "--no-shortcuts",
                    "--prefix", prefix.string(), "--file", list_file.string()},
      .environment = environment()};
  Variables& variables = command.environment;
  // micromamba lists every environment it makes in ~/.conda, where these do not belong.
  variables["HOME"] = variables["USERPROFILE"] = scratch.path().string();
  variables["MAMBA_ROOT_PREFIX"] = (home_.tools() / "micromamba").string();

  // On Windows it unpacks only under a path of plain ASCII, within 260 characters, and that path
  // repeats the package's own. A user's folder can promise neither.
  std::optional<ScratchFolder> workshop;
  if (platform::is_windows()) {
    workshop.emplace(value_of(variables, "PROGRAMDATA"),
                     "gpusetup-" + sha256_of(home_.root().string()).substr(0, 8));
    variables["CONDA_PKGS_DIRS"] = workshop->path().string();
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
          .remedy = "check that the disk has room, then run the same command"});
  }
}

}  // namespace gpusetup
