#include "verify/check_runner.h"

#include <fmt/core.h>

#include "base/collections.h"
#include "base/programs.h"
#include "inspect/inspect.h"

namespace gpusetup {

std::string to_string(Result result) {
  if (result == Result::passed) return "passed";
  return result == Result::failed ? "failed" : "skipped";
}

void CheckRunner::announce(const Check& check) const {
  if (check.result == Result::skipped) return;
  progress.say(fmt::format("{} {}", to_string(check.result), check.name));
}

void CheckRunner::add(const Check& check) {
  announce(check);
  checks.push_back(check);
}

platform::Command CheckRunner::command(Strings arguments, const std::filesystem::path& folder,
                                       std::chrono::seconds limit) const {
  return {std::move(arguments), variables, folder, time_limit.value_or(limit)};
}

platform::Command CheckRunner::inspection(const Strings& arguments,
                                          std::chrono::seconds limit) const {
  Strings all = {platform::own_executable().string(), inspect_command};
  append(all, arguments);
  return command(all, {}, limit);
}

void CheckRunner::add_on_gpu(const std::string& name, const platform::Command& program) {
  const Check check{name, Stage::ran_on_gpu};
  add(host.has_gpu() ? run_check(check, program) : check.skipped(no_gpu));
}

Check run_check(const Check& check, const platform::Command& command) {
  return judge_outcome(check, run_logged(command));
}

Check judge_outcome(const Check& check, const platform::Outcome& outcome) {
  const std::string verdict = last_lines(outcome.output, 1);
  return outcome.succeeded() && !verdict.empty() ? check.passed(verdict)
                                                 : check.failed(describe_failure(outcome), outcome);
}

}  // namespace gpusetup
