#include "workflow/apply.h"
#include <fmt/core.h>
#include "base/collections.h"
#include "cli/commands.h"
#include "cli/plan_view.h"
#include "cli/result_view.h"
#include "workflow/verify.h"

namespace gpusetup::commands {
namespace {

std::string first_command(const Lock& lock) {
  if (lock[Part::python].is_wanted()) return "python";
  if (contains(lock[Part::toolkit].provides, "nvcc")) return "nvcc --version";
  return lock.platform.os == Os::windows ? "cmd" : "bash";
}

}  // namespace

Reply apply(Context& context, const Options& options) {
  if (options.dry_run) return plan_reply(plan_recipe(context));
  Findings shown;
  const auto announce = [&](const Plan& plan) {
    if (!options.quiet) shown = plan.findings;
    context.progress().say(std::string(trim(describe_choices(plan) + to_text(plan.findings))));
  };
  const PackageChange change = options.command == "add" ? PackageChange::add : PackageChange::drop;
  const ApplyResult result =
      options.packages.empty()
          ? apply_recipe(context, /*needs_machine=*/options.json, announce)
          : change_packages(context, change, options.conda ? "conda" : "packages", options.packages,
                            announce);
  Reply reply = result_reply(result.installed, result.lock, result.machine, result.driver);
  reply.shown = shown;
  reply.fields.update(decisions_fields(result.decided));
  if (reply.exit == Exit::done) {
    if (const Json python = lasting_python(result.installed.generation); !python.is_null()) {
      reply.text += fmt::format("for editors and scripts: {}\n", python.get<std::string>());
    }
    reply.next = command_line(
        context, fmt::format("run {} -- {}", result.lock.name, first_command(result.lock)));
  }
  return reply;
}

Reply verify(Context& context, const Options& options) {
  if (options.name.empty()) {
    const auto [result, versions] = verify_environment(context);
    return external_stack_reply(result, versions, context.host());
  }
  const auto [result, lock] = verify_named_stack(context, options.name);
  return result_reply(result, lock, context.host(), context.host().driver);
}

}  // namespace gpusetup::commands
