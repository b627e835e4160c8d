#include "cli/result_view.h"

#include <fmt/core.h>

#include "cli/plan_view.h"
#include "machine/machine_file.h"

namespace gpusetup {
namespace {

std::string heading(Stage stage) {
  if (stage == Stage::installed) return "installed";
  return stage == Stage::built ? "built" : "ran on the GPU";
}

std::string describe_checks(const std::vector<Check>& checks) {
  std::vector<Strings> rows;
  std::optional<Stage> stage;
  for (const Check& check : checks) {
    // What went wrong is told in full by the check's finding.
    rows.push_back({stage == check.stage ? "" : heading(check.stage), to_string(check.result),
                    check.name, check.result == Result::failed ? "see below" : check.detail});
    stage = check.stage;
  }
  return to_columns(rows, "  ");
}

}  // namespace

Reply result_reply(const Applied& applied, const Lock& lock, const Machine& machine,
                   const std::optional<Version>& driver) {
  Json checks = Json::array();
  for (const Check& check : applied.checks) {
    checks.push_back({{"name", check.name},
                      {"result", to_string(check.result)},
                      {"detail", check.detail},
                      {"stage", replace_all(lower(heading(check.stage)), " ", "-")}});
  }
  const std::string path = applied.generation.root.string();
  const std::string headline =
      applied.discarded
          ? fmt::format("the update of `{}` did not pass, and was discarded; {} stays current\n",
                        lock.name, path)
          : fmt::format("`{}` is {}{}, in {}\n", lock.name,
                        applied.status == Status::failed
                            ? "installed but failed its checks"
                            : replace_all(to_string(applied.status), "-", " "),
                        applied.changed ? "" : " and unchanged", path);
  return {.text = headline + describe_checks(applied.checks),
          .fields = {{"name", lock.name},
                     {"path", path},
                     {"stack", stack_versions(lock, driver)},
                     {"machine", machine},
                     {"changed", applied.changed},
                     {"status", to_string(applied.status)},
                     {"checks", checks}},
          .findings = applied.findings,
          .exit = count(applied.findings, Severity::error) > 0 ? Exit::verification : Exit::done};
}

}  // namespace gpusetup
