#include "cli/consent.h"

#include <fmt/core.h>

#include <iostream>

#include "base/collections.h"
#include "install/installer.h"

namespace gpusetup {
namespace {

bool has_consent(const Context& context, const Strings& steps) {
  const std::string list =
      "These steps change the whole machine, and need an administrator's rights:\n  " +
      join(steps, "\n  ");
  if (context.options.yes || !platform::can_prompt()) {
    context.progress().say(list);
    return context.options.yes;
  }
  platform::write(platform::Stream::errors, list + "\nGo ahead with them? [y/N] ");
  std::string answer;
  std::getline(std::cin, answer);
  return contains(Strings{"y", "yes"}, lower(trim(answer)));
}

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
  require(has_consent(context, steps), steps);
}

Findings ask_for_consent(const Context& context, const Lock& lock, InstallState& state) {
  Strings all;
  Strings essential;
  for (const Step& step : plan_steps(lock, state)) {
    if (step.scope != Scope::system) continue;
    all.push_back(step.summary);
    if (step.action != Action::add_to_studio && step.action != Action::copy_msbuild_files) {
      essential.push_back(step.summary);
    }
  }
  if (all.empty()) return {};
  const bool consented = has_consent(context, all);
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
