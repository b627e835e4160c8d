#include <fmt/core.h>

#include <algorithm>

#include "base/collections.h"
#include "base/files.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/consent.h"
#include "cli/driver_change.h"
#include "cli/install_state.h"
#include "cli/offline.h"
#include "cli/plan_view.h"
#include "cli/request.h"
#include "cli/result_view.h"
#include "cli/warnings.h"
#include "environment/folders.h"
#include "machine/machine_file.h"
#include "pin/addresses.h"
#include "pin/pin.h"

namespace gpusetup::commands {
namespace {

void check_can_install(Context& context, const Machine& machine) {
  const Machine& host = context.host();
  if (machine.platform() == host.platform()) {
    return;
  }
  fail(Exit::bad_input, {.code = "other-machine",
                         .summary = "cannot install here for another kind of machine",
                         .cause = fmt::format("`{}` is {}, and this is {}", context.options.machine,
                                              machine.platform().text(), host.platform().text()),
                         .remedy = "use `gpusetup plan` to see the steps from here"});
}

/// Has the order stay with the lock's stack, if that fits, in place of the installed one. Returns
/// the machine to look the lock's files up for.
Machine follow_lock(Context& context, const std::optional<LockFile>& locked,
                    StackRequest& request) {
  const Options& options = context.options;
  Machine machine = request.machine;
  if (options.upgrade) return machine;
  LockChoice choice{.mismatch = "there is no such file"};
  if (locked) choice = choose_locked(*locked, request);
  if (choice.mismatch.empty()) {
    request.installed = choice.lock;
    request.is_locked = true;
    machine.glibc = choice.glibc;
    return machine;
  }
  Finding stale = stale_lock(context, choice.mismatch);
  if (options.locked) fail(Exit::bad_input, stale);
  stale.severity = Severity::warning;
  stale.summary += ", and is not used";
  if (locked) request.notes.push_back(stale);
  return machine;
}

Reply plan(Context& context, Recipe& recipe, const Machine& machine) {
  const std::optional<LockFile> locked = lock_of_recipe(context);
  if (recipe.needs_python() && machine.package_os() == platform::os()) {
    require_place_for_python(context.home());
  }
  StackRequest request = make_request(context, recipe, machine, locked, Network::no);
  DriverChange driver(context, request, context.options.machine.empty());
  (void)follow_lock(context, locked, request);
  Proposal proposal = propose(request);
  driver.plan(proposal);
  const Lock& lock = proposal.lock;
  auto [generation, state] = read_install_state(context, recipe, machine, lock);
  state.driver = driver.steps();
  const Environment environment =
      state.installed == InstallState::Installed::no
          ? stack_environment(lock, generation.root)
          : renewed(generation.record().environment, lock, generation.root);
  Reply reply =
      plan_reply(request, proposal, state,
                 in_use(environment, {generation.root, lock.platform.os}, state.all_copies()));
  reply.findings = collect_warnings(context, recipe, proposal, state);
  return reply;
}

std::string first_command(const Lock& lock) {
  if (lock.python.is_wanted()) return "python";
  if (contains(lock.toolkit.provides, "nvcc")) return "nvcc --version";
  return lock.platform.os == Os::windows ? "cmd" : "bash";
}

}  // namespace

Reply apply(Context& context) {
  const Options& options = context.options;
  const bool is_for_here = options.machine.empty();
  Recipe recipe =
      load_recipe(options.recipe, is_for_here ? platform::os() : context.machine().package_os(),
                  context.catalog());
  // The checks, the JSON and a lock's choice of stack are all that would look at the machine.
  if (recipe.suits_any_machine() && options.no_verify && !options.json &&
      !lock_of_recipe(context)) {
    context.skip_probe();
  }
  const Machine machine = context.machine();

  if (options.dry_run) return plan(context, recipe, machine);

  check_can_install(context, machine);
  (void)wanted_activation(context, recipe, machine.package_os());  // Before any download.
  Toolbox& tools = context.tools();
  if (recipe.needs_python()) require_place_for_python(tools.home);
  const auto home_lock = context.lock_home();
  open_log(tools.home.logs());
  add_to_log(fmt::format("gpusetup " GPUSETUP_VERSION " applies `{}` for\n{}", options.recipe,
                         to_yaml(machine)));
  const Findings of_state = Stacks(tools.home).restore_state(recipe.name);
  const std::optional<LockFile> locked = lock_of_recipe(context);
  StackRequest request = make_request(context, recipe, machine, locked, Network::yes);
  append(request.notes, of_state);
  DriverChange driver(context, request, is_for_here);
  const Machine locked_for = follow_lock(context, locked, request);
  Proposal proposal = pin(request, propose(request), tools);
  driver.plan(proposal);
  driver.check_earlier_change();
  const Lock& lock = proposal.lock;
  Target target = read_install_state(context, recipe, machine, lock);
  target.state.driver = driver.steps();
  if (options.offline) {
    check_offline(context, lock, target.state);
  } else if (target.state.installed != InstallState::Installed::intact) {
    find_addresses(recipe, locked_for, proposal, tools,
                   [&](const Artifact& file) { return tools.store.can_have(file); });
  }
  const Findings forewarnings = collect_warnings(context, recipe, proposal, target.state);
  tools.progress.say(
      std::string(trim(describe_choices(request, proposal, target.state) + to_text(forewarnings))));
  if (target.state.installed == InstallState::Installed::no &&
      !contains(options.allowed, "no-space")) {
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
                                   .recipe = recipe_origin(options),
                                   .is_shared = is_for_all_users(options, recipe),
                                   .time_limit = options.time_limit,
                                   .strict = options.strict},
                                  tools);
  for (const Finding& finding : applied.findings) add_once(findings, finding);
  append(findings, explain_failures(applied.checks, context.diagnosis_context(applied.variables)));
  applied.findings = findings;
  Reply reply = driver.steps().empty()
                    ? result_reply(applied, lock, machine, proposal.resolution.driver)
                    : result_reply(applied, lock, context.host(), context.host().driver);
  if (!options.quiet) reply.shown = forewarnings;
  if (reply.exit == Exit::done) {
    reply.next = context.command_line(fmt::format("run {} -- {}", lock.name, first_command(lock)));
  }
  return reply;
}

}  // namespace gpusetup::commands
