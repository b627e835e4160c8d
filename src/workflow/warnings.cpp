#include "workflow/warnings.h"

#include <fmt/core.h>

#include <cctype>

#include "base/collections.h"
#include "base/files.h"
#include "base/secrets.h"
#include "workflow/find_recipe.h"

namespace gpusetup {
namespace {

/// Whether a shell would expand part of the value, such as `~` or `$NAME`.
bool looks_like_shell(const std::string& value, Os os) {
  if (value == "~" || value.starts_with("~/") || has(value, ":~/")) return true;
  const char mark = os == Os::windows && has(value, "%") ? '%' : '$';
  for (std::size_t at = value.find(mark); at != std::string::npos; at = value.find(mark, at + 1)) {
    const std::string_view rest = std::string_view(value).substr(at + 1);
    if (rest.empty() || rest.starts_with("ORIGIN") || (mark == '%' && !has(rest, "%"))) continue;
    if (rest[0] == '{' || std::isalpha(static_cast<unsigned char>(rest[0])) != 0) return true;
  }
  return false;
}

Findings warn_of_variables(const Lock& lock, bool is_shared) {
  Strings literal;
  Strings secret;
  for (const auto& [name, value] : lock.env) {
    if (is_secret_variable(name, value)) {
      secret.push_back(name);
    } else if (looks_like_shell(value, lock.platform.os)) {
      literal.push_back(name);
    }
  }
  Findings findings;
  if (!literal.empty()) {
    findings.push_back(
        {.code = "env-not-expanded",
         .severity = Severity::warning,
         .summary = fmt::format("`env` sets {} to exactly what is written", join(literal)),
         .cause = "`$NAME`, `%NAME%` and `~` are the shell's, and mean nothing in a recipe",
         .remedy = "write paths out in full. PATH and LD_LIBRARY_PATH keep what they "
                   "had without being told to"});
  }
  if (is_shared && !secret.empty()) {
    findings.push_back({.code = "secret-shared",
                        .severity = Severity::warning,
                        .summary = "every user can read the value of " + join(secret),
                        .cause = "the stack is for all users, and so are its variables",
                        .remedy = "leave it out of `env`, unless it is meant for them all"});
  }
  return findings;
}

/// A recipe that is gone gets no warning, since it may have moved here.
Findings warn_of_other_recipe(const Context& context, const Lock& lock, const InstallState& state) {
  const auto current = Stacks(context.home_on(lock.platform.os)).current(lock.name);
  if (!current || !fs::exists(current->record_file())) return {};
  const fs::path earlier = current->record().recipe;
  const fs::path now = recipe_origin(context.settings.recipe);
  std::error_code unreadable;
  // A folder's project and its `gpusetup.yaml` are one thing.
  const bool is_same_folder =
      earlier == now.parent_path() || earlier.parent_path() == now ||
      (earlier.parent_path() == now.parent_path() && now.filename() == folder_recipe);
  if (earlier.empty() || earlier == now ||
      (is_same_folder && !context.settings.default_name.empty()) ||
      (earlier.is_absolute() && !fs::exists(earlier, unreadable))) {
    return {};
  }
  const std::string undo = state.installed == InstallState::Installed::no
                               ? fmt::format("run `gpusetup rollback {}`", lock.name)
                               : "apply that recipe again";
  return {
      {.code = "stack-replaced",
       .severity = Severity::warning,
       .summary = fmt::format("this replaces the stack `{}` of another recipe", lock.name),
       .cause = fmt::format("it was made from {}`{}`", earlier.is_absolute() ? "" : "the built-in ",
                            earlier.string()),
       .remedy = fmt::format("to keep both, {} and give this recipe a `name` of its own", undo)}};
}

}  // namespace

bool is_for_all_users(const Settings& settings, const Recipe& recipe) {
  return settings.system || settings.activate == to_string(Scope::system) ||
         recipe.activate == Scope::system;
}

Findings collect_warnings(const Context& context, const Recipe& recipe, const Proposal& proposal,
                          const InstallState& state) {
  const Settings& settings = context.settings;
  Findings findings = proposal.findings();
  if (settings.has_remembered_target) {
    findings.push_back({.code = "target-remembered",
                        .severity = Severity::note,
                        .summary = "the stack stays for the machine that it was made for",
                        .cause = "this machine has no NVIDIA GPU",
                        .remedy = "to change that, apply with `--machine FILE`"});
  }
  // The Visual Studio plan reports the same problem as `compiler-cuda`, with its remedy.
  if (!state.studio.obstacle.code.empty()) {
    std::erase_if(findings, [](const Finding& found) { return found.code == "compiler-cuda"; });
    if (!state.studio.addition) findings.push_back(state.studio.obstacle);
  }
  const bool is_for_all = state.activation && state.activation->scope == Scope::system;
  if (is_for_all && !settings.system && settings.home.empty()) {
    findings.push_back(
        {.code = "private-home",
         .severity = Severity::warning,
         .summary = "the stack is activated for all users, but lies in your own folder",
         .cause = "others cannot read it there",
         .remedy = "pass `--system` as well"});
  }
  if (!recipe.cuda_path.empty() && !proposal.lock[Part::toolkit].is_wanted()) {
    findings.push_back({.code = "cuda-path-unused",
                        .severity = Severity::warning,
                        .summary = "`cuda_path` has no effect, since the stack has no toolkit",
                        .remedy = "name `components`, such as `[nvcc]`, to have one"});
  }
  append(findings, warn_of_variables(proposal.lock, is_for_all_users(settings, recipe)));
  append(findings, warn_of_other_recipe(context, proposal.lock, state));
  if (!state.beyond_repair.empty()) {
    findings.push_back({.code = "stack-rebuilt",
                        .severity = Severity::warning,
                        .summary = "the installed generation is broken, so a new one is built",
                        .cause = state.beyond_repair});
  }
  return findings;
}

}  // namespace gpusetup
