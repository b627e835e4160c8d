#include "cli/result_view.h"

#include <fmt/core.h>

#include "base/url.h"
#include "cli/plan_view.h"
#include "machine/machine_file.h"
#include "store/lasting_folder.h"

namespace gpusetup {
namespace {

std::string heading(Stage stage) {
  if (stage == Stage::installed) return "installed";
  if (stage == Stage::ran_in_opencl) return "ran in OpenCL";
  return stage == Stage::built ? "built" : "ran on the GPU";
}

std::string describe_checks(const std::vector<Check>& checks) {
  std::vector<Strings> rows;
  std::optional<Stage> stage;
  for (const Check& check : checks) {
    // What went wrong is told in full by the check's finding.
    rows.push_back({stage == check.stage ? "" : heading(check.stage), to_string(check.result),
                    check.name, check.result == Result::failed ? "see below" : check.detail});
    if (check.is_reused && check.result == Result::passed) rows.back().back() += " (not run again)";
    stage = check.stage;
  }
  return without_credentials(to_columns(rows, "  "));
}

Json path_or_null(const std::filesystem::path& path) {
  std::error_code unreadable;
  return std::filesystem::exists(path, unreadable) ? Json(path.string()) : Json();
}

Reply checks_reply(const std::string& headline, Json fields, const InstallResult& result) {
  fields["changed"] = result.changed;
  fields["status"] = to_string(result.status);
  fields["checks"] = Json::array();
  for (const Check& check : result.checks) {
    fields["checks"].push_back({{"name", check.name},
                                {"result", to_string(check.result)},
                                {"detail", without_credentials(check.detail)},
                                {"stage", replace_all(lower(heading(check.stage)), " ", "-")}});
    if (check.is_reused) fields["checks"].back()["reused"] = true;
  }
  return {.text = headline + describe_checks(result.checks),
          .fields = fields,
          .findings = result.findings,
          .exit = count(result.findings, Severity::error) > 0 ? Exit::verification : Exit::done};
}

}  // namespace

Json lasting_python(const Generation& generation) {
  return path_or_null(LastingFolder::of(generation).python());
}

Json lasting_toolkit(const Generation& generation) {
  return path_or_null(LastingFolder::of(generation).toolkit());
}

Reply external_stack_reply(const InstallResult& result, const Versions& versions,
                           const Machine& machine) {
  const std::string status = replace_all(to_string(result.status), "-", " ");
  return checks_reply(
      fmt::format("this environment {}\n",
                  result.status == Status::failed ? "failed its checks" : "is " + status),
      {{"name", nullptr}, {"path", nullptr}, {"stack", versions}, {"machine", machine}}, result);
}

Reply result_reply(const InstallResult& result, const Lock& lock, const Machine& machine,
                   const std::optional<Version>& driver) {
  const std::string path = result.generation.root.string();
  const std::string headline =
      result.discarded
          ? fmt::format("the update of `{}` did not pass, and was discarded; {} stays current\n",
                        lock.name, path)
          : fmt::format(
                "`{}` is {}{}, in {}\n", lock.name,
                result.status == Status::failed ? "installed but failed its checks"
                                                : replace_all(to_string(result.status), "-", " "),
                result.changed || result.status == Status::failed ? "" : " and unchanged", path);
  return checks_reply(headline,
                      {{"name", lock.name},
                       {"path", path},
                       {"python", lasting_python(result.generation)},
                       {"toolkit", lasting_toolkit(result.generation)},
                       {"stack", stack_versions(lock, driver)},
                       {"machine", machine}},
                      result);
}

}  // namespace gpusetup
