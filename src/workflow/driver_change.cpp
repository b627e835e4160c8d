#include "workflow/driver_change.h"

#include <fmt/core.h>

#include "base/collections.h"
#include "doctor/doctor.h"
#include "resolve/driver_rules.h"
#include "resolve/search.h"
#include "workflow/consent.h"

namespace gpusetup {
namespace {

[[noreturn]] void ask_for_reboot(const DriverRecord& record, const std::string& then) {
  fail(Exit::reboot,
       {.code = "reboot-needed",
        .summary = "the change of driver takes effect once the machine has restarted",
        .remedy = "restart it" + (record.at_reboot.empty() ? "" : "; " + record.at_reboot) + then});
}

Finding host_needs_driver(const StackRequest& request, const Resolution& resolution) {
  const bool is_wsl = request.machine.is_wsl2;
  const auto window = drivers_for(resolution.stack, cuda_use(request.recipe, {}), request.machine);
  return {
      .code = "driver-on-host",
      .summary = fmt::format("no driver can be installed in {}", is_wsl ? "WSL2" : "a container"),
      .cause = fmt::format("it uses its host's, and the stack needs {}",
                           window ? window->text() : "a newer one"),
      .remedy = is_wsl ? "install that in Windows, and run `wsl --shutdown`"
                       : "install that on the host, and start the container with `--gpus all`"};
}

bool may_change_driver(const Recipe& recipe) { return recipe.may_change_driver || recipe.driver; }

bool is_guest(const Machine& machine) { return machine.is_wsl2 || machine.container == true; }

}  // namespace

DriverChange::DriverChange(Context& context, StackRequest& request, bool is_for_host)
    : context_(context),
      request_(request),
      is_for_host_(is_for_host),
      job_{request.machine, request.catalog, request.recipe.artifacts} {
  const Machine& machine = request.machine;
  // Asking a package manager takes a second, so it is done only when it matters.
  if (!may_change_driver(request.recipe) || is_guest(machine) ||
      resolve(request.recipe, machine, request.catalog, request.preferences()).driver ==
          machine.driver) {
    return;
  }
  if (machine.os == Os::linux && !machine.is_wsl2 && is_for_host) {
    job_.state = read_linux_state(machine, request.catalog, context.computer());
  }
  request.driver_offers = driver_offers(job_);
}

DriverPlan DriverChange::plan_for(const Proposal& proposal) const {
  const Machine& machine = request_.machine;
  const Resolution& resolution = proposal.resolution;
  if (resolution.stack.cuda == nullptr) return {};
  if (machine.os == Os::macos) {
    const Version& cuda = resolution.stack.cuda->version;
    if (may_change_driver(request_.recipe)) return plan_macos_drivers(job_, cuda);
    DriverPlan kept{.findings = judge_mac(machine, cuda, request_.catalog)};
    for (Finding& finding : kept.findings) finding.severity = Severity::warning;
    return kept;
  }
  if (!resolution.driver || resolution.driver == machine.driver) return {};
  if (is_guest(machine)) return {.findings = {host_needs_driver(request_, resolution)}};
  return (machine.os == Os::windows ? plan_windows_driver : plan_linux_driver)(job_,
                                                                               *resolution.driver);
}

void DriverChange::plan(Proposal& proposal) {
  plan_ = plan_for(proposal);
  // If a machine file names no Linux distribution, no driver change can be planned or refused.
  if (request_.machine.package_os() == Os::linux && request_.machine.distribution.empty() &&
      !is_for_host_ && !is_guest(request_.machine)) {
    plan_ = {};
  }
  const Findings findings = with_allowances(plan_.findings, request_.allowed);
  if (count(findings, Severity::error) > 0) throw Conflict(findings, std::nullopt);
  append(proposal.notes, findings);
  if (plan_.steps.empty()) return;
  std::erase_if(proposal.resolution.findings,
                [](const Finding& finding) { return finding.code == "driver-needed"; });
}

void DriverChange::check_earlier_change() const {
  auto record = load_driver_record(context_.home());
  if (!record || !may_change_driver(request_.recipe)) return;
  // A Mac shows its new driver as installed before it has loaded it.
  const bool is_needed = !plan_.steps.empty();
  if (record->awaits_reboot(context_.computer()) &&
      (is_needed || request_.machine.os == Os::macos)) {
    ask_for_reboot(*record, ", then run the same command");
  }
  if (record->stage != DriverStage::installed) return;
  record->stage = is_needed ? DriverStage::begun : DriverStage::working;
  record->reboot_asked = 0;
  save_driver_record(context_.home(), *record);
  if (!is_needed) return;
  Findings findings = {{.code = "driver-failed",
                        .summary = "the driver that was installed does not work after the reboot",
                        .remedy =
                            "the same command installs it again; `gpusetup rollback --driver` "
                            "goes back"}};
  append(findings, examine_driver(context_.diagnosis_context()));
  throw Failure(Exit::install, findings);
}

void DriverChange::run_step(std::size_t index) {
  const Home home = context_.home();
  if (!runner_) {
    runner_.emplace(plan_.steps, context_.computer(), context_.tools().fetcher, home.scratch(),
                    context_.progress());
    // After an attempt that never worked, the driver to go back to is still the one before that.
    const auto earlier = load_driver_record(home);
    record_ = {.previous = earlier && earlier->stage == DriverStage::begun ? earlier->previous
                                                                           : plan_.previous};
    save_driver_record(home, record_);
  }
  runner_->run(index);
  if (index + 1 == plan_.steps.size()) finish();
}

void DriverChange::finish() {
  context_.probe_again();
  const Machine& host = context_.host();
  const bool is_mac = host.os == Os::macos;
  const bool works =
      is_mac || (plan_.result && host.driver && host.driver->part(0) >= plan_.result->part(0) &&
                 host.driver != Version::parse(record_.previous.version));
  const bool needs_reboot = runner_->needs_reboot() || !works;
  record_.at_reboot = runner_->at_reboot();
  runner_.reset();
  if (plan_.result || is_mac) {
    record_.stage = needs_reboot ? DriverStage::installed : DriverStage::working;
  }
  if (needs_reboot) record_.ask_for_reboot();
  save_driver_record(context_.home(), record_);
  if (needs_reboot) ask_for_reboot(record_, ", then run the same command");
}

bool roll_driver_back(Context& context) {
  const Home home = context.home();
  auto record = load_driver_record(home);
  if (!record || record->stage == DriverStage::rolled_back) {
    fail(Exit::bad_input,
         {.code = "no-previous-driver",
          .summary = "cannot roll the driver back",
          .cause = fmt::format("`{}` has no change of driver to undo", home.root().string()),
          .remedy = "name the driver that you want in a recipe, as in `driver: 580`"});
  }
  const auto home_lock = context.lock_home();
  const Machine& host = context.host();
  const std::map<std::string, SuppliedFile> no_artifacts;
  DriverJob job{host, context.catalog(), no_artifacts};
  auto* planner = host.os == Os::windows ? plan_windows_rollback : plan_macos_rollback;
  if (host.package_os() == Os::linux) {
    Strings earlier;
    for (const auto& [name, version] : record->previous.packages) earlier.push_back(name);
    job.state = read_linux_state(host, context.catalog(), context.computer(), earlier);
    planner = plan_linux_rollback;
  }
  const DriverPlan plan = planner(job, record->previous);
  if (!plan.findings.empty()) throw Failure(Exit::no_stack, plan.findings);

  Strings summaries;
  for (const DriverStep& step : plan.steps) summaries.push_back(step.summary);
  if (!summaries.empty()) require_consent(context, summaries);
  DriverRunner runner(plan.steps, context.computer(), context.tools().fetcher, home.scratch(),
                      context.progress());
  for (std::size_t index = 0; index < plan.steps.size(); ++index) runner.run(index);
  *record = {.stage = DriverStage::rolled_back};
  if (runner.needs_reboot()) record->ask_for_reboot();
  save_driver_record(home, *record);
  if (runner.needs_reboot()) ask_for_reboot(*record, "");
  return !plan.steps.empty();
}

}  // namespace gpusetup
