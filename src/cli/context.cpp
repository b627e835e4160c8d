#include "cli/context.h"

#include <fmt/core.h>

#include "base/collections.h"
#include "base/files.h"
#include "base/finding.h"
#include "base/programs.h"
#include "cli/colour.h"
#include "cli/progress_display.h"
#include "drivers/record.h"
#include "environment/shell.h"
#include "machine/machine_file.h"
#include "machine/probe.h"
#include "recipe/recipe.h"

namespace gpusetup {
namespace {

std::unique_ptr<Progress> make_progress(const Options& options) {
  using platform::Stream;
  ProgressDisplay::Output output{.write = [](const std::string& /*text*/) {}};
  if (!options.quiet) {
    output.write = [](const std::string& text) { show(Stream::errors, text); };
    output.columns = capable_terminal(Stream::errors);
  }
  return std::make_unique<ProgressDisplay>(output);
}

}  // namespace

Context::Context(Options given, Variables variables)
    : options(std::move(given)),
      environment(std::move(variables)),
      progress_(make_progress(options)) {}

Home Context::home() const {
  if (!options.home.empty()) return Home(options.home);
  return options.system ? Home::of_system(environment) : Home::of_user(environment);
}

std::unique_ptr<platform::FileLock> Context::lock_home() const {
  if (options.system) platform::share_new_files();
  return home().lock(progress());
}

Home Context::home_on(Os os) const {
  if (os != Os::windows || platform::is_windows() || !options.home.empty()) return home();
  return Home::named(options.system ? "%ProgramData%/gpusetup" : "%LOCALAPPDATA%/gpusetup");
}

StudioPlan Context::studio_plan(const Lock& lock, const Machine& machine) {
  return plan_studio(
      lock, machine, catalog(),
      platform::is_windows() ? value_of(environment, "PROGRAMFILES(X86)") : "%ProgramFiles(x86)%");
}

std::vector<Home> Context::readable_homes() const {
  if (!options.home.empty() || options.system) return {home()};
  return {home(), Home::of_system(environment)};
}

Catalog& Context::catalog() {
  if (!catalog_) catalog_ = load_catalog(options.catalog);
  return *catalog_;
}

const Machine& Context::host() {
  if (!host_) probe_again();
  return *host_;
}

void Context::skip_probe() {
  const platform::Host system = platform::host();
  host_ = Machine{.os = system.platform.os, .arch = system.platform.arch};
}

void Context::probe_again() { host_ = probe(this_computer(environment), catalog()); }

DiagnosisContext Context::diagnosis_context(const std::optional<Variables>& variables) {
  const auto record = load_driver_record(home());
  return {host(), catalog(), computer(), variables.value_or(environment),
          record && record->awaits_reboot(computer())};
}

Machine Context::machine() {
  return options.machine.empty() ? host() : read_machine(load_yaml(options.machine), catalog());
}

Toolbox& Context::tools() {
  if (tools_) return *tools_;
  if (!options.mirror.empty() && !has(options.mirror, "://") && !fs::is_directory(options.mirror)) {
    fail(Exit::bad_input, {.code = "bad-usage",
                           .summary = fmt::format("cannot use `{}` as a mirror", options.mirror),
                           .cause = "it is neither a folder nor an address",
                           .remedy = "check the path, and that its disk is mounted"});
  }
  const Home place = home();
  return tools_.emplace(place,
                        FetchSettings{place.downloads(), options.mirror, options.offline,
                                      environment, place.scratch_for(place.downloads())},
                        catalog(), progress());
}

Generation Context::named_stack(const std::vector<Home>& homes) const {
  for (const Home& place : homes) {
    if (!is_stack_name(options.name)) break;
    if (auto generation = Stacks(place).current(options.name)) return *generation;
    if (Stacks(place).has_lost_state(options.name)) {
      fail(Exit::bad_input, Stacks(place).lost_state(options.name));
    }
  }
  refuse_unknown_stack(homes);
}

Generation Context::stack_to_use(const std::vector<Home>& homes) const {
  Generation generation = named_stack(homes);
  // Another gpusetup may have replaced it, and seen no lock on it, just before this one took hold.
  for (fs::path held; held != generation.root; generation = named_stack(homes)) {
    platform::hold_shared_lock(generation.use_file());
    held = generation.root;
  }
  if (const auto move = generation.find_move(generation.record())) fail(Exit::bad_input, *move);
  return generation;
}

void Context::refuse_unknown_stack(const std::vector<Home>& homes) const {
  Strings names;
  for (const Home& place : homes) append(names, Stacks(place).names());
  fail(Exit::bad_input,
       {.code = "unknown-stack",
        .summary = fmt::format("there is no stack `{}`", options.name),
        .cause = fmt::format("`{}` has {}", homes.front().root().string(),
                             names.empty() ? "none" : join(names)),
        .remedy = names.empty()
                      ? "install one with `gpusetup apply RECIPE`"
                      : fmt::format("did you mean `{}`?", nearest_spelling(options.name, names))});
}

std::string Context::command_line(const std::string& arguments) const {
  const fs::path self = platform::own_executable();
  const auto on_path = find_program("gpusetup", environment);
  std::string line = on_path && fs::equivalent(*on_path, self) ? "gpusetup" : as_typed(self);
  // PowerShell takes a quoted path for mere text.
  if (line.starts_with('"') && users_shell(environment) == Shell::powershell) line = "& " + line;
  if (options.home != value_of(environment, "GPUSETUP_HOME")) {
    line += " --home " + as_typed(home().root());
  }
  return line + " " + arguments;
}

}  // namespace gpusetup
