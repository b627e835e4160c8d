// The commands that change which stacks there are, and which is active.
#include <fmt/core.h>

#include "base/collections.h"
#include "base/files.h"
#include "cli/commands.h"
#include "install/claims.h"

namespace gpusetup::commands {
namespace {

/// Checks the name first, so that a misspelt one creates no home.
std::unique_ptr<platform::FileLock> lock_for_named_stack(Context& context) {
  const Home home = context.home();
  if (!contains(Stacks(home).names(), context.options.name)) context.refuse_unknown_stack({home});
  return home.lock(context.progress());
}

Reply changed(bool anything, std::string text, Findings findings = {}) {
  return {.text = std::move(text) + "\n",
          .fields = {{"changed", anything}},
          .findings = std::move(findings)};
}

/// Only a file's last link frees its space.
std::uint64_t space_held(const fs::path& folder) {
  double bytes = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_symlink() && entry.is_regular_file()) {
      bytes +=
          static_cast<double>(entry.file_size()) / static_cast<double>(entry.hard_link_count());
    }
  }
  return static_cast<std::uint64_t>(bytes);
}

}  // namespace

Reply activate(Context& context) {
  if (context.options.system) {
    fail(Exit::bad_input, {.code = "unsupported",
                           .summary = "this version of gpusetup cannot activate a shared stack",
                           .remedy = "have your shell evaluate `gpusetup env NAME` instead"});
  }
  const auto home_lock = lock_for_named_stack(context);
  const Generation generation = context.named_stack({context.home()});
  if (generation.record().status == Status::failed) {
    fail(Exit::verification,
         {.code = "stack-failed",
          .summary = fmt::format("will not activate `{}`", generation.name),
          .cause = "it failed its checks",
          .remedy = fmt::format("see why with `gpusetup verify {}`", generation.name)});
  }
  const Profile profile = find_profile(context.environment);
  Claims claims(context.home());
  const bool was_active = claims.is_active_in(generation.name, profile);
  return changed(!was_active,
                 fmt::format("`{}` is the default for new shells, through {}", generation.name,
                             profile.file.string()),
                 claims.activate(generation.name, profile));
}

Reply deactivate(Context& context) {
  const Home home = context.home();
  const char* const none_active = "no stack is the default for new shells";
  if (!fs::exists(home.claims())) return changed(false, none_active);
  const auto home_lock = home.lock(context.progress());
  Claims claims(home);
  const bool was_active = !claims.active().empty();
  return changed(was_active, none_active, claims.deactivate());
}

Reply rollback(Context& context) {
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
  stacks.make_current(*previous);
  Reply reply = changed(true, fmt::format("`{}` is back at {}", name, previous->root.string()),
                        Claims(context.home()).reconcile());
  reply.fields.update({{"name", name},
                       {"path", previous->root.string()},
                       {"stack", record.versions},
                       {"status", to_string(record.status)}});
  return reply;
}

Reply remove(Context& context) {
  const auto home_lock = lock_for_named_stack(context);
  const std::string& name = context.options.name;
  Claims claims(context.home());
  Findings findings = claims.active() == name ? claims.deactivate() : Findings();
  Stacks(context.home()).remove(name);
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
  stacks.discard_old();
  context.tools().store.keep_only(needed);
  fs::remove_all(home.tools());  // Helpers and their caches, which come back when needed.
  const std::uint64_t freed = before - std::min(before, space_held(home.root()));
  Reply reply = changed(freed > 0, "freed " + format_size(freed));
  reply.fields["freed"] = freed;
  return reply;
}

}  // namespace gpusetup::commands
