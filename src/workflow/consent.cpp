#include "workflow/consent.h"

#include "install/installer.h"

namespace gpusetup {
namespace {

void require(bool consented, const Strings& steps) {
  if (!consented) {
    fail(Exit::privilege, {.code = "consent-needed",
                           .summary = "nothing was changed, because a step was not agreed to",
                           .cause = join(steps, "\n"),
                           .remedy = "run the same command with `--yes`"});
  }
  if (!platform::can_elevate()) {
    fail(Exit::privilege,
         {.code = "privilege-needed",
          .summary = "nothing was changed, because a step needs an administrator's rights",
          .cause = join(steps, "\n"),
          .remedy = "run the same command in a terminal, or as an administrator"});
  }
}

}  // namespace

void require_consent(const Context& context, const Strings& steps) {
  require(context.ask_consent(steps), steps);
}

Findings ask_for_consent(const Context& context, const Lock& lock, InstallState& state) {
  Strings all;
  Strings essential;
  for (const Step& step : plan_steps(lock, state)) {
    if (step.scope != Scope::system) continue;
    all.push_back(step.summary);
    if (!step.is_optional()) essential.push_back(step.summary);
  }
  if (all.empty()) return {};
  const bool consented = context.ask_consent(all);
  if (!essential.empty()) require(consented, essential);
  if (consented) return {};

  Findings findings;
  state.studio.addition.reset();
  std::erase_if(state.copies, [&](const PlannedCopy& planned) {
    if (planned.is_made || planned.copy.is_toolkit()) return false;
    findings.push_back(msbuild_not_copied(
        {planned.copy.to, "that was not agreed to", "apply again with `--yes`"}));
    return true;
  });
  return findings;
}

}  // namespace gpusetup
