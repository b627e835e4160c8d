#include "builds/run_build.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include "base/embedded.h"
#include "base/json.h"
#include "base/log.h"
#include "base/package_name.h"
#include "base/parallel.h"
#include "base/secrets.h"
#include "base/url.h"
#include "builds/build_log.h"
#include "builds/in_place.h"
#include "environment/environment.h"

namespace gpusetup {
namespace {

using Clock = std::chrono::steady_clock;

void describe_backend(const fs::path& folder, Json& settings) {
  settings["backend"] = "";
  settings["backend_path"] = Json::array();
  try {
    const toml::table document = toml::parse(try_read_file(folder / "pyproject.toml").value_or(""));
    settings["backend"] = document.at_path("build-system.build-backend").value_or("");
    if (const toml::array* paths = document.at_path("build-system.backend-path").as_array()) {
      for (const toml::node& path : *paths) settings["backend_path"].push_back(path.value_or(""));
    }
  } catch (const toml::parse_error&) {
    // setuptools reads the file too, and names the mistake.
  }
}

/// As `programs/build_wheel.py` describes them.
Json settings_of(const BuildJob& job, const fs::path& log) {
  const Source& source = job.source;
  Json settings = {{"log", log.string()},
                   {"output", (job.scratch / "wheel").string()},
                   {"editable_url", source.is_editable ? file_url(source.folder) : ""},
                   {"build_folder", source.digest.empty() ? (job.scratch / "build").string() : ""},
                   {"in_place_folder", in_place_folder},
                   {"cards", Json::array()}};
  describe_backend(source.folder, settings);
  if (source.cuda >= CudaBuild::for_card && builds_for_gpu(source, job.lock) &&
      job.lock.frameworks.contains("pytorch")) {
    for (const Version& target : extension_targets(job.lock)) {
      settings["cards"].push_back({target.part(0), target.part(1)});
    }
  }
  std::set<std::string> folders;
  for (const fs::path& file : source.is_editable ? source.tree.files() : std::vector<fs::path>()) {
    folders.insert(file.parent_path().generic_string());
  }
  settings["source_folders"] = folders;
  return settings;
}

std::string end_of(const fs::path& log, std::uint64_t bytes) {
  InputFile input(log);
  const std::uint64_t size = fs::file_size(log);
  input.seek(static_cast<std::int64_t>(size - std::min(size, bytes)), SEEK_SET);
  std::string text;
  for (auto block = input.read(); !block.empty(); block = input.read()) text += block;
  return text;
}

std::string time_since(Clock::time_point start) {
  const auto seconds = (Clock::now() - start) / std::chrono::seconds(1);
  return seconds < 60 ? fmt::format("{}s", seconds)
                      : fmt::format("{}m{:02}s", seconds / 60, seconds % 60);
}

/// Says when the build reaches another step, and every minute that it is still at work.
platform::Outcome run_with_progress(const platform::Command& command, const std::string& title,
                                    const fs::path& log, Progress& progress) {
  constexpr std::chrono::seconds interval{10};
  constexpr std::chrono::seconds longest_silence{60};
  constexpr std::uint64_t bytes_with_a_step = 1 << 18;
  const Clock::time_point start = Clock::now();
  Clock::time_point said_at = start;
  std::optional<std::string> said;
  auto running = std::async(in_background, [&] { return run_logged(command); });
  while (running.wait_for(interval) == std::future_status::timeout) {
    const std::string step = last_build_step(end_of(log, bytes_with_a_step));
    if (said == step && Clock::now() - said_at < longest_silence) continue;
    progress.say(fmt::format("building {}, {} so far{}{}", title, time_since(start),
                             step.empty() ? "" : ": ", step));
    said = step;
    said_at = Clock::now();
  }
  platform::Outcome outcome = running.get();
  if (said && outcome.succeeded()) {
    progress.say(fmt::format("built {} in {}", title, time_since(start)));
  }
  return outcome;
}

}  // namespace

std::optional<fs::path> run_build(const BuildJob& job, const Toolbox& tools) {
  constexpr int cannot_build_this_kind = 77;
  constexpr std::uint64_t largest_log = std::uint64_t{32} << 20;
  const Source& source = job.source;
  const std::string name = source.name.empty() ? source.folder.filename().string() : source.name;
  const fs::path log = tools.home.logs() / ("build-" + normalized_name(name) + ".log");
  write_file(log, "");
  make_private(log);  // A build can print anything.
  const fs::path script = job.scratch / "build_wheel.py";
  write_file(script, embedded_files().at("src/builds/programs/build_wheel.py"));
  write_file(job.scratch / "settings.json", to_text(settings_of(job, log)));
  fs::create_directories(job.scratch / "wheel");

  platform::Command command{.arguments = {job.python.string(), "-u", script.string(),
                                          (job.scratch / "settings.json").string()},
                            .environment = job.variables,
                            .directory = source.folder,
                            .time_limit = std::chrono::hours(48),
                            .needs_notice = true};
  command.environment["TMPDIR"] = job.scratch.string();
  command.environment["PIP_CONFIG_FILE"] = platform::is_windows() ? "nul" : "/dev/null";
  const platform::Outcome outcome = run_with_progress(command, source.title, log, tools.progress);
  const std::string output = without_credentials(end_of(log, largest_log) + outcome.errors);
  write_file(log, output);
  add_to_log(last_lines(output, 20));

  const std::vector<fs::path> made = list_folder(job.scratch / "wheel");
  const auto wheel = std::ranges::find(made, ".whl", &fs::path::extension);
  if (outcome.succeeded() && wheel != made.end()) return *wheel;
  const bool has_exited = outcome.end == platform::Outcome::End::exited;
  if (has_exited && outcome.code == cannot_build_this_kind) return std::nullopt;

  Strings errors = find_build_errors(replace_all(output, (source.folder / "").string(), ""));
  if (!has_exited || errors.empty()) errors.insert(errors.begin(), describe_failure(outcome));
  const std::string cure = cure_for(errors, tools.catalog);
  fail(Exit::install, {.code = "install-failed",
                       .summary = "could not build " + source.title,
                       .cause = join(errors, "\n"),
                       .remedy = fmt::format(
                           "{}. The build's whole output is in `{}`",
                           cure.empty() ? "correct what it names, then run the same command" : cure,
                           log.string())});
}

}  // namespace gpusetup
