// The commands that change which stacks there are, and which is active.
#include <fmt/core.h>

#include "base/collections.h"
#include "base/files.h"
#include "claims/claims.h"
#include "cli/commands.h"
#include "cli/consent.h"
#include "cli/driver_change.h"
#include "recipe/recipe.h"

namespace gpusetup::commands {
namespace {

/// Checks the name first, so that a misspelt one creates no home.
std::unique_ptr<platform::FileLock> lock_for_named_stack(Context& context) {
  const Home home = context.home();
  const std::string& name = context.options.name;
  if (!is_stack_name(name) || !Stacks(home).has_traces(name)) context.refuse_unknown_stack({home});
  return home.lock(context.progress());
}

Reply changed(bool anything, std::string text, Findings findings = {}) {
  return {.text = std::move(text) + "\n",
          .fields = {{"changed", anything}},
          .findings = std::move(findings)};
}

/// Before they change.
void stop_relying_on_copies(const Generation& generation) {
  Record record = generation.record();
  record.copies_are_whole = record.copies.empty();
  generation.save(record);
}

/// Only a file's last link frees its space.
std::uint64_t space_held(const fs::path& folder) {
  double bytes = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (const auto facts = platform::file_facts(entry.path())) {
      bytes += static_cast<double>(facts->size) / static_cast<double>(facts->links);
    }
  }
  return static_cast<std::uint64_t>(bytes);
}

/// They come back when needed. Each is moved away first, since half of one would pass for all of
/// it.
void drop_helpers(const Home& home) {
  const ScratchFolder bin(home.scratch());
  for (const char* name : {"uv", "uv-cache", "micromamba"}) {
    if (fs::exists(home.tools() / name)) platform::move(home.tools() / name, bin.path() / name);
  }
}

}  // namespace

Reply activate(Context& context) {
  const Scope scope = context.options.system ? Scope::system : Scope::user;
  const std::string place =
      activation_place(scope, std::string(platform::os()), context.environment);
  const auto home_lock = lock_for_named_stack(context);
  const Generation generation = context.named_stack({context.home()});
  if (generation.record().status == Status::failed) {
    fail(Exit::verification,
         {.code = "stack-failed",
          .summary = fmt::format("will not activate `{}`", generation.name),
          .cause = "it failed its checks",
          .remedy = fmt::format("see why with `gpusetup verify {}`", generation.name)});
  }
  Claims claims(context.home());
  const bool was_active = claims.is_active_in(generation.name, scope, context.environment);
  if (scope == Scope::system && !was_active) {
    require_consent(context, {describe_activation(generation.name, {scope, place})});
  }
  return changed(
      !was_active,
      fmt::format("`{}` is the default for new shells, through {}", generation.name, place),
      claims.activate(generation.name, scope, context.environment).all());
}

Reply deactivate(Context& context) {
  const Home home = context.home();
  const char* const none_active = "no stack is the default for new shells";
  if (!fs::exists(home.claims())) return changed(false, none_active);
  const auto home_lock = home.lock(context.progress());
  Claims claims(home);
  const bool was_active = claims.any_active();
  return changed(was_active, none_active, claims.deactivate().all());
}

Reply rollback(Context& context) {
  if (context.options.driver) return roll_driver_back(context);
  const auto home_lock = lock_for_named_stack(context);
  const std::string& name = context.options.name;
  const Stacks stacks(context.home());
  const auto previous = stacks.previous(name);
  if (!previous) {
    fail(Exit::bad_input, {.code = "no-previous-generation",
                           .summary = fmt::format("cannot roll `{}` back", name),
                           .cause = "it has only one generation",
                           .remedy = "apply the recipe that you want instead"});
  }
  const Record record = previous->record();
  stop_relying_on_copies(*previous);
  Claims claims(context.home());
  if (!record.copies.empty()) claims.put_first(name);
  stacks.make_current(*previous);
  Reply reply = changed(true, fmt::format("`{}` is back at {}", name, previous->root.string()),
                        claims.reconcile().all());
  reply.fields.update({{"name", name},
                       {"path", previous->root.string()},
                       {"stack", record.versions},
                       {"status", to_string(record.status)}});
  return reply;
}

Reply remove(Context& context) {
  const auto home_lock = lock_for_named_stack(context);
  const std::string& name = context.options.name;
  const Stacks stacks(context.home());
  try {
    if (const auto current = stacks.current(name)) stop_relying_on_copies(*current);
  } catch (const Failure&) {
    // A stack whose records are damaged can be removed all the same.
  }
  Claims claims(context.home());
  claims.disregard(name);
  Findings findings = claims.reconcile().all();
  append(findings, stacks.remove(name));
  return changed(true, fmt::format("removed `{}`; `gpusetup gc` frees its downloads", name),
                 std::move(findings));
}

Reply gc(Context& context) {
  const Home home = context.home();
  if (!fs::exists(home.root())) return changed(false, "freed 0 B");
  const auto home_lock = home.lock(context.progress());
  const std::uint64_t before = space_held(home.root());
  const Stacks stacks(home);
  std::vector<Artifact> needed;
  for (const std::string& name : stacks.names()) {
    for (const auto& generation : {stacks.current(name), stacks.previous(name)}) {
      const auto lock = generation ? load_lock(generation->lock_file()) : std::nullopt;
      if (lock) append(needed, lock->artifacts());
    }
  }
  Findings findings = stacks.discard_old();
  context.tools().store.keep_only(needed);
  drop_helpers(home);
  const std::uint64_t freed = before - std::min(before, space_held(home.root()));
  append(findings, Claims(home).reconcile().all());
  Reply reply = changed(freed > 0, "freed " + format_size(freed), findings);
  reply.fields["freed"] = freed;
  return reply;
}

}  // namespace gpusetup::commands
