#include "plan/shell.h"

#include <fmt/core.h>

namespace gpusetup {
namespace {

std::string prepend_in_sh(const std::string& name, const Strings& folders) {
  return fmt::format(
      "case \"${{{0}-}}:\" in {1}:*) ;; *) export {0}={1}\"${{{0}:+:${0}}}\" ;; esac\n", name,
      shell_word(join(folders, ":"), Shell::sh));
}

/// fish holds every variable whose name ends in PATH as a list.
std::string prepend_in_fish(const std::string& name, const Strings& folders) {
  Strings words;
  for (const std::string& folder : folders) words.push_back(shell_word(folder, Shell::fish));
  return fmt::format("test \"${0}[1]\" = {1}; or set -gx {0} {2} ${0}\n", name, words.front(),
                     join(words, " "));
}

}  // namespace

Shell shell_named(const std::string& name) {
  return std::filesystem::path(name).filename() == "fish" ? Shell::fish : Shell::sh;
}

std::string shell_word(const std::string& text, Shell shell) {
  if (shell == Shell::fish) {
    return "'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'") + "'";
  }
  return "'" + replace_all(text, "'", "'\\''") + "'";
}

std::string to_script(const Environment& environment, Shell shell) {
  std::string script;
  for (const auto& [name, value] : environment.variables) {
    script += shell == Shell::fish ? fmt::format("set -gx {} {}\n", name, shell_word(value, shell))
                                   : fmt::format("export {}={}\n", name, shell_word(value, shell));
  }
  for (const auto& [name, folders] : environment.search_paths) {
    script += shell == Shell::fish ? prepend_in_fish(name, folders) : prepend_in_sh(name, folders);
  }
  return script;
}

}  // namespace gpusetup
