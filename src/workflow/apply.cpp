#include <fmt/core.h>

#include <algorithm>

#include "base/collections.h"
#include "base/files.h"
#include "base/log.h"
#include "machine/machine_file.h"
#include "pin/addresses.h"
#include "pin/pin.h"
#include "workflow/apply.h"
#include "workflow/consent.h"
#include "workflow/driver_change.h"
#include "workflow/install_state.h"
#include "workflow/offline.h"
#include "workflow/request.h"
#include "workflow/warnings.h"

namespace gpusetup {
namespace {

void check_can_install(Context& context, const Machine& machine) {
  const Machine& host = context.host();
  if (machine.platform() == host.platform()) {
    return;
  }
  fail(Exit::bad_input,
       {.code = "other-machine",
        .summary = "cannot install here for another kind of machine",
        .cause = fmt::format("`{}` is {}, and this is {}", context.settings.machine,
                             machine.platform().text(), host.platform().text()),
        .remedy = "use `gpusetup plan` to see the steps from here"});
}

/// Has the order stay with the lock's stack, if that fits, in place of the installed one. Returns
/// the machine to look the lock's files up for.
Machine follow_lock(Context& context, const std::optional<LockFile>& locked,
                    StackRequest& request) {
  const Settings& settings = context.settings;
  Machine machine = request.machine;
  if (settings.upgrade) return machine;
  LockChoice choice{.mismatch = "there is no such file"};
  if (locked) choice = choose_locked(*locked, request);
  if (choice.mismatch.empty()) {
    request.installed = choice.lock;
    request.is_locked = true;
    machine.glibc = choice.glibc;
    return machine;
  }
  Finding stale = stale_lock(context, choice.mismatch);
  if (settings.locked) fail(Exit::bad_input, stale);
  stale.severity = Severity::warning;
  stale.summary += ", and is not used";
  if (locked) request.notes.push_back(stale);
  return machine;
}

Recipe load_named_recipe(Context& context) {
  const Settings& settings = context.settings;
  const Os os = settings.machine.empty() ? platform::os() : context.machine().package_os();
  return load_recipe(settings.recipe, os, context.catalog());
}

}  // namespace

void plan_recipe(Context& context,
                 const std::function<void(const Plan&, const Environment&)>& show) {
  Recipe recipe = load_named_recipe(context);
  const Machine machine = context.machine();
  const std::optional<LockFile> locked = lock_of_recipe(context);
  if (recipe.needs_python() && machine.package_os() == platform::os()) {
    require_place_for_python(context.home());
  }
  StackRequest request = make_request(context, recipe, machine, locked, Network::no);
  DriverChange driver(context, request, context.settings.machine.empty());
  (void)follow_lock(context, locked, request);
  Proposal proposal = propose(request);
  driver.plan(proposal);
  const Lock& lock = proposal.lock;
  auto [generation, state] =
      read_install_state(context, recipe, machine, lock, /*is_dry_run=*/true);
  state.driver = driver.steps();
  const Environment environment =
      state.installed == InstallState::Installed::no
          ? stack_environment(lock, generation.root)
          : renewed(generation.record().environment, lock, generation.root);
  show({request, proposal, state, collect_warnings(context, recipe, proposal, state)},
       in_use(environment, {generation.root, lock.platform.os}, state.all_copies()));
}

ApplyResult apply_recipe(Context& context, bool needs_machine,
                         const std::function<void(const Plan&)>& announce) {
  const Settings& settings = context.settings;
  const bool is_for_here = settings.machine.empty();
  Recipe recipe = load_named_recipe(context);
  // Apart from the caller, only the checks and a lock's choice of stack would look at the machine.
  if (recipe.suits_any_machine() && settings.no_verify && !needs_machine &&
      !lock_of_recipe(context)) {
    context.skip_probe();
  }
  const Machine machine = context.machine();
  check_can_install(context, machine);
  (void)wanted_activation(context, recipe, machine.package_os());  // Before any download.
  Toolbox& tools = context.tools();
  if (recipe.needs_python()) require_place_for_python(tools.home);
  const auto home_lock = context.lock_home();
  open_log(tools.home.logs());
  add_to_log(fmt::format("gpusetup " GPUSETUP_VERSION " applies `{}` for\n{}", settings.recipe,
                         to_yaml(machine)));
  const Findings of_state = Stacks(tools.home).restore_state(recipe.name);
  const std::optional<LockFile> locked = lock_of_recipe(context);
  StackRequest request = make_request(context, recipe, machine, locked, Network::yes);
  append(request.notes, of_state);
  DriverChange driver(context, request, is_for_here);
  const Machine locked_for = follow_lock(context, locked, request);
  Proposal proposal = pin(request, propose(request), tools);
  if (is_for_here) driver.plan(proposal);
  driver.check_earlier_change();
  const Lock& lock = proposal.lock;
  Target target = read_install_state(context, recipe, machine, lock, /*is_dry_run=*/false);
  target.state.driver = driver.steps();
  if (settings.offline) {
    check_offline(context, lock, target.state);
  } else if (target.state.installed != InstallState::Installed::intact) {
    find_addresses(recipe, locked_for, proposal, tools,
                   [&](const Artifact& file) { return tools.store.can_have(file); });
  }
  const Findings forewarnings = collect_warnings(context, recipe, proposal, target.state);
  announce({request, proposal, target.state, forewarnings});
  if (target.state.installed == InstallState::Installed::no &&
      !contains(settings.allowed, "no-space")) {
    require_space(tools.home.root(), disk_needed(lock, target.state), "`" + lock.name + "`",
                  ". That is an estimate: to try anyway, pass `--allow no-space`");
  }
  Findings findings = forewarnings;
  append(findings, ask_for_consent(context, lock, target.state));

  const auto plan_studio_again = [&] {
    context.probe_again();
    return context.studio_plan(lock, context.host());
  };
  InstallResult applied = install({.lock = lock,
                                   .generation = target.generation,
                                   .state = target.state,
                                   .run_next_driver_step = [&] { driver.run_next_step(); },
                                   .plan_studio_again = plan_studio_again,
                                   .host = context.host(),
                                   .machine = machine,
                                   .catalog = context.catalog(),
                                   .recipe = recipe_origin(settings),
                                   .is_shared = is_for_all_users(settings, recipe),
                                   .time_limit = settings.time_limit,
                                   .strict = settings.strict},
                                  tools);
  for (const Finding& finding : applied.findings) add_once(findings, finding);
  append(findings, explain_failures(applied.checks, context.diagnosis_context(applied.variables)));
  applied.findings = findings;
  if (driver.steps().empty()) return {applied, lock, machine, proposal.resolution.driver};
  return {applied, lock, context.host(), context.host().driver};
}

}  // namespace gpusetup
