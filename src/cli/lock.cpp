#include <fmt/core.h>
#include "base/collections.h"
#include "base/files.h"
#include "cli/commands.h"
#include "environment/shell.h"
#include "machine/machine_file.h"
#include "plan/steps.h"
#include "workflow/bundle.h"
#include "workflow/locking.h"

namespace gpusetup::commands {

Reply lock(Context& context, const Options& options) {
  const auto home_lock = context.lock_home();
  const LockUpdate update = update_lock(context);
  const std::string path = lock_beside(update.recipe).string();
  // To name a folder's recipe by its path would name the stack after the file.
  const fs::path recipe = context.settings.default_name.empty()
                              ? update.recipe
                              : fs::path(options.recipe.empty() ? "." : options.recipe);
  Reply reply{
      .text = fmt::format("`{}` {}\n", path, update.changed ? "is written" : "is up to date"),
      .fields = {{"path", path}, {"changed", update.changed}, {"stacks", Json::array()}},
      .findings = update.findings,
      .next = command_line(context, fmt::format("apply {} --locked", as_typed(recipe)))};
  for (const LockedStack& stack : update.stacks) {
    const std::vector<Artifact> files = stack.lock.artifacts();
    reply.fields["stacks"].push_back(
        {{"stack", stack.lock.versions()}, {"machines", stack.machines}, {"files", files.size()}});
    const std::string versions = describe(stack.lock.versions());
    reply.text += fmt::format("  {}{}, {}\n", versions.empty() ? "" : versions + ": ",
                              counted(files.size(), "file"), describe_size(files));
    Strings kinds;
    for (const Machine& machine : stack.machines) add_once(kinds, describe_kind(machine));
    reply.text += "    for " + join(kinds, "\n    for ") + "\n";
  }
  return reply;
}

Reply bundle(Context& context, const Options& options) {
  const BundleResult made = make_bundle(context, options.output);
  std::string text =
      fmt::format("`{}` has the {} of `{}`, {}; {} new, {}\n", made.folder.string(),
                  counted(made.files, "file"), made.recipe.filename().string(),
                  format_size(made.bytes), made.added_files, format_size(made.added_bytes));
  if (!made.prerequisites.empty()) {
    text += "Your site must supply:\n  " + join(made.prerequisites, "\n  ") + "\n";
  }
  return {.text = text,
          .fields = {{"path", made.folder.string()},
                     {"changed", made.changed},
                     {"files", made.files},
                     {"size", made.bytes},
                     {"added", made.added_files},
                     {"prerequisites", made.prerequisites}},
          .findings = made.findings,
          .next = command_line(context, fmt::format("apply {} --locked --offline --mirror {}",
                                                    as_typed(made.recipe), as_typed(made.folder)))};
}

}  // namespace gpusetup::commands
