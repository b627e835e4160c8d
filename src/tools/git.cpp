#include "tools/git.h"

#include <fmt/core.h>

#include "archive/pack.h"
#include "base/collections.h"
#include "base/files.h"
#include "base/programs.h"
#include "base/url.h"

namespace gpusetup {
namespace {

class Git {
 public:
  Git(fs::path folder, Variables environment)
      : folder_(std::move(folder)),
        environment_(std::move(environment)),
        program_(find_program("git", environment_)) {
    // A git hook sets these, and they would lead to its repository.
    for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}) {
      environment_.erase(name);
    }
    environment_["GIT_TERMINAL_PROMPT"] = "0";
  }

  [[nodiscard]] bool is_installed() const { return program_.has_value(); }

  /// In a variable, since an address may hold a login and command lines are public.
  void set(const std::string& key, const std::string& value) {
    const auto number = parse_number(value_of(environment_, "GIT_CONFIG_COUNT")).value_or(0);
    environment_[fmt::format("GIT_CONFIG_KEY_{}", number)] = key;
    environment_[fmt::format("GIT_CONFIG_VALUE_{}", number)] = value;
    environment_["GIT_CONFIG_COUNT"] = std::to_string(number + 1);
  }

  [[nodiscard]] platform::Outcome run(const Strings& arguments) const {
    if (!program_) return {};
    platform::Command command{{program_->string()}, environment_, folder_};
    append(command.arguments, arguments);
    return run_logged(command);
  }
  /// Empty if git fails.
  [[nodiscard]] std::string ask(const Strings& arguments) const {
    const platform::Outcome outcome = run(arguments);
    return outcome.succeeded() ? std::string(trim(outcome.output)) : "";
  }

 private:
  fs::path folder_;
  Variables environment_;
  std::optional<fs::path> program_;
};

[[noreturn]] void refuse_repository(const GitAddress& address, const std::string& cause,
                                    const std::string& remedy) {
  fail(Exit::download,
       {.code = "download-failed",
        .summary = fmt::format("cannot fetch `{}`", without_credentials(address.repository)),
        .cause = without_credentials(cause),
        .remedy = remedy});
}

std::string find_commit(const Git& git, const GitAddress& address, std::optional<Date> as_of) {
  const auto commit_of = [&](const std::string& name) {
    return git.ask({"rev-parse", "--verify", "--quiet", "--end-of-options", name + "^{commit}"});
  };
  const std::string branch =
      commit_of("refs/remotes/origin/" + (address.revision.empty() ? "HEAD" : address.revision));
  if (!branch.empty() && as_of) {
    std::string then = git.ask({"rev-list", "--max-count=1", "--first-parent",
                                "--before=" + date_text(*as_of) + "T23:59:59Z", branch});
    if (!then.empty()) return then;
  }
  std::string commit = branch.empty() ? commit_of(address.revision) : branch;
  // A pull request, or a commit that no branch has any more, comes only when it is asked for.
  if (commit.empty() &&
      git.run({"fetch", "--quiet", "--end-of-options", "origin", address.revision}).succeeded()) {
    commit = commit_of("FETCH_HEAD");
  }
  if (commit.empty()) {
    refuse_repository(address,
                      fmt::format("it has no branch, tag or commit `{}`", address.revision),
                      "correct what follows the `@`");
  }
  return commit;
}

/// With the modes that git has recorded, which a disk on Windows would lose.
std::vector<PackedFile> tracked_files(const Git& git) {
  std::vector<PackedFile> files;
  const std::string listing = git.run({"ls-files", "--stage", "--recurse-submodules", "-z"}).output;
  for (const std::string& line : split(listing, std::string_view("\0", 1))) {
    if (line.starts_with("160000")) continue;  // A submodule with no address.
    files.push_back(
        {line.substr(line.find('\t') + 1), line.starts_with("100755"), line.starts_with("120000")});
  }
  return files;
}

}  // namespace

GitAddress GitAddress::parse(const std::string& text) {
  const std::size_t hash = std::min(text.find('#'), text.size());
  GitAddress address{.repository = text.substr(0, hash).substr(std::string_view("git+").size())};
  std::string& url = address.repository;
  // An `@` before the path belongs to a login.
  const std::size_t at = url.rfind('@');
  if (at != std::string::npos && at > url.find('/', url.find("://") + 3)) {
    address.revision = url.substr(at + 1);
    url.resize(at);
  }
  for (const std::string& field : split(text.substr(hash), "#&")) {
    const std::string value = field.substr(field.find('=') + 1);
    if (field.starts_with("subdirectory=")) address.subdirectory = value;
    if (field.starts_with("egg=")) address.egg = value;
    if (field.starts_with("asked=")) address.asked = value;
    if (field == "editable") address.is_editable = true;
  }
  return address;
}

std::string GitAddress::text() const {
  return fmt::format("git+{}@{}#asked={}{}{}", repository, revision, asked,
                     subdirectory.empty() ? "" : "&subdirectory=" + subdirectory,
                     is_editable ? "&editable" : "");
}

History read_history(const std::vector<fs::path>& files, const Variables& environment) {
  Git git(files.front().parent_path(), environment);
  // A repository's own settings can name programs, and none of them may run.
  git.set("log.showSignature", "false");
  git.set("core.fsmonitor", "false");
  const auto last_commit = [&](const Strings& paths) {
    Strings arguments = {"log", "--max-count=1", "--format=%cI", "--"};
    append(arguments, paths);
    return parse_date(git.ask(arguments));
  };
  Strings paths;
  for (const fs::path& file : files) {
    if (is_within(file, files.front().parent_path())) {
      paths.push_back(":(literal)" +
                      file.lexically_relative(files.front().parent_path()).generic_string());
    }
  }
  const auto of_files = last_commit(paths);
  return {of_files, of_files ? last_commit({":(top)*.py"}) : std::nullopt};
}

Artifact archive_repository(GitAddress address, std::optional<Date> as_of, const Home& home,
                            const Fetcher& fetcher) {
  if (fetcher.settings().offline && !address.repository.starts_with("file:")) {
    refuse_repository(address, "`--offline` is set",
                      "run `gpusetup bundle` where there is a network");
  }
  const ScratchFolder scratch(home.scratch());
  const fs::path folder = scratch.path() / "repository";
  fs::create_directories(folder);
  Git git(folder, fetcher.settings().environment);
  if (!git.is_installed()) refuse_repository(address, "there is no `git` on PATH", "install git");
  git.set("remote.origin.url", address.repository);
  for (const char* key : {"core.autocrlf", "core.symlinks"}) git.set(key, "false");
  git.set("core.eol", "lf");
  const auto must = [&](const Strings& arguments) {
    const platform::Outcome outcome = git.run(arguments);
    if (outcome.succeeded()) return;
    refuse_repository(address, "git failed: " + describe_failure(outcome),
                      "correct what git names");
  };
  must({"init", "--quiet"});
  Strings fetch = {"fetch", "--quiet", "--tags", "origin", "+refs/heads/*:refs/remotes/origin/*"};
  if (address.revision.empty()) fetch.emplace_back("+HEAD:refs/remotes/origin/HEAD");
  must(fetch);
  address.revision = find_commit(git, address, as_of);
  must({"checkout", "--quiet", address.revision});
  if (fs::exists(folder / ".gitmodules")) {
    must({"submodule", "update", "--quiet", "--init", "--recursive"});
  }

  const fs::path archive = scratch.path() / "archive.tar";
  pack(folder, tracked_files(git), archive);
  Artifact file{.file_name = address.revision + ".tar",
                .url = address.text(),
                .digest = hash_file(archive),
                .size = fs::file_size(archive)};
  fs::create_directories(fetcher.path_of(file).parent_path());
  platform::sync_file(archive);
  if (!fs::exists(fetcher.path_of(file))) move_to_any_disk(archive, fetcher.path_of(file));
  return file;
}

}  // namespace gpusetup
