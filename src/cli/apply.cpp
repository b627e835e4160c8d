#include <fmt/core.h>

#include <algorithm>

#include "base/collections.h"
#include "base/files.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/consent.h"
#include "cli/driver_change.h"
#include "cli/offline.h"
#include "cli/order.h"
#include "cli/plan_view.h"
#include "cli/result_view.h"
#include "cli/survey.h"
#include "cli/warnings.h"
#include "environment/folders.h"
#include "machine/machine_file.h"
#include "pin/addresses.h"
#include "pin/pin.h"

namespace gpusetup::commands {
namespace {

void check_can_install(Context& context, const Machine& machine) {
  const Machine& host = context.host();
  if (machine.package_os() == host.package_os() && machine.package_arch() == host.package_arch()) {
    return;
  }
  fail(Exit::bad_input,
       {.code = "other-machine",
        .summary = "cannot install here for another kind of machine",
        .cause = fmt::format("`{}` is {} on {}, and this is {} on {}", context.options.machine,
                             machine.package_os(), machine.package_arch(), host.package_os(),
                             host.package_arch()),
        .remedy = "use `gpusetup plan` to see the steps from here"});
}

/// Has the order stay with the lock's stack, if that fits, in place of the installed one. Returns
/// the machine to look the lock's files up for.
Machine follow_lock(Context& context, const std::optional<LockFile>& locked, Order& order) {
  const Options& options = context.options;
  Machine machine = order.machine;
  if (options.upgrade) return machine;
  LockChoice choice{.misfit = "there is no such file"};
  if (locked) choice = choose_locked(*locked, order);
  if (choice.misfit.empty()) {
    order.installed = choice.lock;
    order.is_locked = true;
    machine.glibc = choice.glibc;
    return machine;
  }
  Finding stale = stale_lock(context, choice.misfit);
  if (options.locked) fail(Exit::bad_input, stale);
  stale.severity = Severity::warning;
  stale.summary += ", and is not used";
  if (locked) order.notes.push_back(stale);
  return machine;
}

Reply plan(Context& context, Recipe& recipe, const Machine& machine) {
  const std::optional<LockFile> locked = lock_of_recipe(context);
  if (recipe.needs_python() && machine.package_os() == platform::os()) {
    require_place_for_python(context.home());
  }
  Order order = make_order(context, recipe, machine, locked, Network::no);
  DriverChange driver(context, order, context.options.machine.empty());
  (void)follow_lock(context, locked, order);
  Proposal proposal = propose(order);
  driver.plan(proposal);
  const Lock& lock = proposal.lock;
  auto [generation, situation] = survey(context, recipe, machine, lock);
  situation.driver = driver.steps();
  const Environment environment =
      situation.installed == Situation::Installed::no
          ? stack_environment(lock, generation.root)
          : renewed(generation.record().environment, lock, generation.root);
  Reply reply = plan_reply(order, proposal, situation,
                           in_use(environment, {generation.root, lock.os}, situation.all_copies()));
  reply.findings = forewarn(context, recipe, proposal, situation);
  return reply;
}

std::string first_command(const Lock& lock) {
  if (lock.python.is_wanted()) return "python";
  if (contains(lock.toolkit.provides, "nvcc")) return "nvcc --version";
  return lock.os == "windows" ? "cmd" : "bash";
}

}  // namespace

Reply apply(Context& context) {
  const Options& options = context.options;
  const bool is_for_here = options.machine.empty();
  Recipe recipe = load_recipe(
      options.recipe, is_for_here ? std::string(platform::os()) : context.machine().package_os(),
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
  Order order = make_order(context, recipe, machine, locked, Network::yes);
  append(order.notes, of_state);
  DriverChange driver(context, order, is_for_here);
  const Machine locked_for = follow_lock(context, locked, order);
  Proposal proposal = pin(order, propose(order), tools);
  driver.plan(proposal);
  driver.check_earlier_change();
  const Lock& lock = proposal.lock;
  Target target = survey(context, recipe, machine, lock);
  target.situation.driver = driver.steps();
  if (options.offline) {
    check_offline(context, lock, target.situation);
  } else if (target.situation.installed != Situation::Installed::whole) {
    find_addresses(recipe, locked_for, proposal, tools,
                   [&](const Artifact& file) { return tools.store.can_have(file); });
  }
  const Findings forewarnings = forewarn(context, recipe, proposal, target.situation);
  tools.progress.say(std::string(
      trim(describe_choices(order, proposal, target.situation) + to_text(forewarnings))));
  if (target.situation.installed == Situation::Installed::no &&
      !contains(options.allowed, "no-space")) {
    require_space(tools.home.root(), disk_needed(lock, target.situation), "`" + lock.name + "`",
                  ". That is an estimate: to try anyway, pass `--allow no-space`");
  }
  Findings findings = forewarnings;
  append(findings, settle_consent(context, lock, target.situation));

  const auto plan_studio_again = [&] {
    context.probe_again();
    return context.studio_plan(lock, context.host());
  };
  Applied applied = install({.lock = lock,
                             .generation = target.generation,
                             .situation = target.situation,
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
  append(findings, explain_failures(applied.checks, context.patient(applied.variables)));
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
