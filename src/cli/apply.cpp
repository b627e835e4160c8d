#include <fmt/core.h>

#include "base/collections.h"
#include "base/files.h"
#include "catalog/extrapolate.h"
#include "cli/commands.h"
#include "cli/custom_wheel.h"
#include "cli/plan_view.h"
#include "cli/result_view.h"
#include "install/claims.h"
#include "pin/pin.h"
#include "plan/folders.h"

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

/// Nothing if a part of the generation is gone that only building a new one brings back.
std::optional<Lock> lock_of_usable(const Generation& generation) {
  auto lock = load_lock(generation.lock_file());
  const StackFolders folders{generation.root};
  if (!lock || !fs::exists(generation.record_file()) ||
      (lock->python.is_wanted() && !fs::exists(folders.interpreter())) ||
      (!lock->compiler.artifacts.empty() && !fs::exists(folders.compiler_names() / "g++"))) {
    return std::nullopt;
  }
  return lock;
}

bool is_damaged(const Generation& generation, const Lock& lock, Scrutiny scrutiny) {
  if (!lock.links_files()) return false;
  const auto contents = load_contents(generation.contents_file());
  return !contents || !find_damage(generation.root, *contents, scrutiny).empty();
}

std::string place_to_activate(Context& context, const Recipe& recipe, const Lock& lock) {
  if (!recipe.activate && context.options.activate.empty()) return "";
  if (lock.os == "windows") return "HKCU\\Environment";
  const Profile profile = find_profile(context.environment);
  return Claims(context.home()).is_active_in(lock.name, profile) ? "" : profile.file.string();
}

struct Target {
  Generation generation;
  Situation situation;
};

Target survey(Context& context, const Recipe& recipe, const Lock& lock) {
  const Options& options = context.options;
  const Stacks stacks(context.home());
  const auto current = stacks.current(lock.name);
  const auto installed = current ? lock_of_usable(*current) : std::nullopt;
  const bool is_installed = current && installed && same_stack(*installed, lock);

  Target target{.generation = is_installed ? *current : stacks.next(lock.name)};
  Situation& situation = target.situation;
  situation = {.root = target.generation.root,
               .verify = !options.no_verify,
               .activate_in = place_to_activate(context, recipe, lock)};
  if (is_installed) {
    const bool is_quick = options.no_verify || options.dry_run;
    situation.installed = is_damaged(*current, lock, is_quick ? Scrutiny::dates : Scrutiny::hashes)
                              ? Situation::Installed::damaged
                              : Situation::Installed::whole;
    return target;
  }
  for (const Artifact& file : lock.artifacts()) {
    const bool is_listed = file.is_known() && std::ranges::count(situation.missing, file.digest,
                                                                 &Artifact::digest) > 0;
    if (!is_listed && !context.tools().store.has(file)) situation.missing.push_back(file);
  }
  return target;
}

Order make_order(Context& context, Recipe& recipe, const Machine& machine, Network network) {
  for (const auto& [component, pin] : recipe.pins) {
    if (pin.build != custom_build) extrapolate(context.catalog(), component, pin.range, pin.build);
  }
  const Findings notes = adopt_custom_wheel(context, recipe, machine, network);
  const Options& options = context.options;
  const auto current = Stacks(context.home()).current(recipe.name);
  return {.recipe = recipe,
          .machine = machine,
          .catalog = context.catalog(),
          .source = options.source,
          .allowed = options.allowed,
          .installed = current && !options.upgrade ? load_lock(current->lock_file()) : std::nullopt,
          .notes = notes};
}

Reply plan(Context& context, Recipe& recipe, const Machine& machine) {
  const Order order = make_order(context, recipe, machine, Network::no);
  const Proposal proposal = propose(order);
  const Target target = survey(context, order.recipe, proposal.lock);
  return plan_reply(order, proposal, target.situation,
                    target.situation.installed == Situation::Installed::no
                        ? stack_environment(proposal.lock, target.generation.root)
                        : target.generation.record().environment);
}

std::string first_command(const Lock& lock) {
  if (lock.python.is_wanted()) return "python";
  return contains(lock.toolkit.provides, "nvcc") ? "nvcc --version" : "bash";
}

}  // namespace

Reply apply(Context& context) {
  const Options& options = context.options;
  if (options.activate == "system") {
    fail(Exit::bad_input, {.code = "unsupported",
                           .summary = "this version of gpusetup cannot activate for all users",
                           .remedy = "use `--activate user`"});
  }
  const Machine machine = context.machine();
  Recipe recipe = load_recipe(options.recipe, machine.package_os(), context.catalog());
  if (options.dry_run) return plan(context, recipe, machine);

  check_can_install(context, machine);
  Toolbox& tools = context.tools();
  const auto home_lock = tools.home.lock(tools.progress);
  const Order order = make_order(context, recipe, machine, Network::yes);
  const Proposal proposal = pin(order, propose(order), tools);
  const Lock& lock = proposal.lock;
  const Target target = survey(context, recipe, lock);
  const Findings forewarnings = proposal.findings();
  tools.progress.say(std::string(
      trim(describe_choices(order, proposal, target.situation) + to_text(forewarnings))));

  Applied applied = install({.lock = lock,
                             .generation = target.generation,
                             .steps = plan_steps(lock, target.situation),
                             .host = context.host(),
                             .strict = options.strict},
                            tools);
  applied.findings.insert(applied.findings.begin(), forewarnings.begin(), forewarnings.end());
  Reply reply = result_reply(applied, lock, machine, proposal.resolution.driver);
  if (!options.quiet) reply.shown = forewarnings;
  if (reply.exit == Exit::done) {
    reply.next = context.command_line(fmt::format("run {} -- {}", lock.name, first_command(lock)));
  }
  return reply;
}

}  // namespace gpusetup::commands
