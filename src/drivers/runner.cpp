#include "drivers/runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "archive/errors.h"
#include "base/programs.h"
#include "claims/change.h"

namespace gpusetup {
namespace {

[[noreturn]] void give_up(const DriverStep& step, const std::string& cause) {
  fail(Exit::install,
       {.code = "driver-failed",
        .summary = "could not " + step.summary,
        .cause = step.advice.empty() ? cause : cause + "\n" + step.advice,
        .remedy = "correct that and run the same command; `gpusetup rollback --driver` undoes what "
                  "was done"});
}

}  // namespace

DriverRunner::DriverRunner(std::vector<DriverStep> steps, Computer computer, Fetcher& fetcher,
                           fs::path scratch, Progress& progress)
    : steps_(std::move(steps)),
      computer_(std::move(computer)),
      scratch_(std::move(scratch)),
      progress_(progress) {
  for (const DriverStep& step : steps_) {
    files_.push_back(step.file ? fetch(*step.file, fetcher) : "");
  }
}

fs::path DriverRunner::fetch(const Artifact& file, Fetcher& fetcher) {
  const auto package_in = [&](const fs::path& download) {
    return is_disk_image(download) ? mount(download) / "CUDADriver.pkg" : download;
  };
  const auto require_signature = [&](const fs::path& download, const Digest& /*digest*/) {
    const std::size_t mounted = images_.size();
    const std::string problem = signature_problem(package_in(download));
    images_.resize(mounted);
    if (problem.empty()) return;
    fail(Exit::download,
         {.code = "bad-signature",
          .summary = fmt::format("will not run `{}`, which has no published hash", file.file_name),
          .cause = problem,
          .remedy = "if you trust a copy of it, give its `url` and `sha256` under `artifacts`"});
  };
  Artifact fetched = file;
  if (!file.is_known()) fetched.digest = fetcher.fetch_unpinned(file.url, require_signature);
  return package_in(fetcher.fetch(fetched));
}

fs::path DriverRunner::mount(const fs::path& image) {
  try {
    return images_.emplace_back(std::make_unique<MountedImage>(image, scratch_, computer_))->path();
  } catch (const BadArchive& error) {
    fail(Exit::download, {.code = "bad-archive",
                          .summary = fmt::format("cannot open `{}`", image.filename().string()),
                          .cause = error.what(),
                          .remedy = "eject it if it is mounted, and run the same command"});
  }
}

std::string DriverRunner::signature_problem(const fs::path& file) const {
  constexpr std::string_view nvidia = "NVIDIA Corporation";
  if (platform::is_windows()) {
    const platform::Signature signature = platform::check_signature(file);
    if (!signature.problem.empty()) return "its signature is not valid: " + signature.problem;
    return lower(signature.signer) == lower(nvidia) ? "" : "it is signed by " + signature.signer;
  }
  // The first certificate of the chain is the signer's. Only Apple issues Developer IDs.
  const platform::Outcome outcome = computer_.run({"pkgutil", "--check-signature", file.string()});
  const std::string wanted = fmt::format("1. Developer ID Installer: {}", nvidia);
  const bool is_nvidias = std::ranges::any_of(split(outcome.output, "\n"), [&](const auto& line) {
    return line == wanted || line.starts_with(wanted + " (");
  });
  const bool is_doubted = has(outcome.output, "untrusted") || has(outcome.output, "revoked");
  return outcome.succeeded() && is_nvidias && !is_doubted
             ? ""
             : "it does not have NVIDIA's valid signature:\n" +
                   last_lines(outcome.output + outcome.errors, 20);
}

void DriverRunner::write_files(const DriverStep& step) const {
  const ScratchFolder drafts(scratch_);
  Changes changes;
  for (const auto& [path, content] : step.writes) {
    const fs::path draft = drafts.path() / std::to_string(changes.size());
    write_file(draft, content.value_or(""));
    fs::permissions(draft, static_cast<fs::perms>(0644));
    changes.push_back({content ? Change::Kind::restore_file : Change::Kind::remove_file, path,
                       Scope::system, computer_.file(path).string(), draft.string()});
  }
  for (const Fault& fault : carry_out(changes, scratch_)) give_up(step, fault.reason);
}

void DriverRunner::run_command(const DriverStep& step, DriverCommand command,
                               const fs::path& file) {
  Strings& arguments = command.arguments;
  const bool is_windows_installer = arguments.front() == file_mark;
  std::ranges::replace(arguments, std::string(file_mark), file.string());
  progress_.say("running " + join(arguments, " "));
  const platform::Outcome outcome = computer_.run_as_administrator(arguments);
  const bool exited = outcome.end == platform::Outcome::End::exited;
  // zypper's codes 102 and 103, and the Windows installer's 1, mean success but for a restart.
  if (exited && (is_windows_installer ? outcome.code == 1
                                      : arguments.front() == "zypper" &&
                                            (outcome.code == 102 || outcome.code == 103))) {
    needs_reboot_ = true;
  } else if (!outcome.succeeded() && !command.may_fail) {
    give_up(step, fmt::format("{}: {}", fs::path(arguments.front()).filename().string(),
                              describe_failure(outcome)));
  }
}

void DriverRunner::enrol_key(const DriverStep& step) {
  const platform::Outcome test =
      computer_.run_as_administrator({"mokutil", "--test-key", step.key_to_enrol});
  if (has(test.output, "is already enrolled")) return;
  // A one-time password, in digits because the firmware knows only one keyboard layout.
  std::random_device random;
  const std::string password = fmt::format("{:08}", random() % 100'000'000);
  const platform::Outcome hash = computer_.run({"mokutil", "--generate-hash=" + password});
  if (!hash.succeeded()) give_up(step, "mokutil: " + describe_failure(hash));
  const ScratchFolder folder(scratch_);
  write_file(folder.path() / "hash", hash.output);
  // Revoke any pending request first, since it would keep its old password.
  run_command(step, {{"mokutil", "--revoke-import"}, true}, {});
  run_command(step, {{"mokutil", "--import", step.key_to_enrol, "--hash-file", file_mark}},
              folder.path() / "hash");
  needs_reboot_ = true;
  at_reboot_ = "on the blue screen choose Enroll MOK, Continue and Yes, and type " + password;
}

void DriverRunner::run(std::size_t index) {
  const DriverStep& step = steps_.at(index);
  write_files(step);
  for (const DriverCommand& command : step.commands) run_command(step, command, files_.at(index));
  if (!step.key_to_enrol.empty()) enrol_key(step);
  needs_reboot_ = needs_reboot_ || step.needs_reboot;
}

}  // namespace gpusetup
