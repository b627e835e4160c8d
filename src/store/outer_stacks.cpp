#include "store/outer_stacks.h"

#include "base/collections.h"
#include "base/files.h"
#include "store/generation.h"

namespace gpusetup {
namespace {

/// `stack_variable` names only the last stack to be entered. PATH may still list earlier ones.
std::vector<fs::path> entered_generations(const Variables& variables) {
  std::vector<fs::path> roots;
  if (const fs::path last = value_of(variables, stack_variable);
      last.parent_path().parent_path().filename() == "stacks") {
    roots.push_back(last);
  }
  for (const std::string& folder : split(value_of(variables, "PATH"), path_separator())) {
    for (fs::path root = folder; root.has_relative_path(); root = root.parent_path()) {
      if (std::error_code unreadable;
          root.parent_path().parent_path().filename() == "stacks" &&
          fs::exists(Generation{.root = root}.own_folder(), unreadable)) {
        add_once(roots, root);
      }
    }
  }
  return roots;
}

/// Empty if the generation is gone or unreadable. Its folders are then recognized by their paths.
Environment environment_of(const fs::path& root) {
  try {
    return Generation{.root = root}.environment();
  } catch (const std::exception&) {
    return {};
  }
}

void leave(const fs::path& root, Variables& variables) {
  const Environment environment = environment_of(root);
  for (const auto& [name, value] : environment.variables) {
    const auto present = variables.find(platform::is_windows() ? upper(name) : name);
    if (present == variables.end()) continue;
    if (name == flags_variable) present->second = trim(replace_all(present->second, value, ""));
    if (present->second == value || present->second.empty()) variables.erase(present);
  }
  // The toolkit may be a copy elsewhere. Other folders that a recipe added may be the user's too.
  const fs::path toolkit = value_of(environment.variables, "CUDA_HOME");
  for (const char* name : search_path_variables) {
    const Strings added = value_of(environment.search_paths, name);
    Strings folders = split(value_of(variables, name), path_separator());
    const auto is_of_stack = [&](const std::string& folder) {
      return is_within(folder, root) || (contains(added, folder) && is_within(folder, toolkit));
    };
    if (std::erase_if(folders, is_of_stack) == 0) continue;
    variables[name] = join(folders, path_separator());
    if (folders.empty()) variables.erase(name);
  }
  if (is_within(value_of(variables, extensions_variable), root)) {
    variables.erase(extensions_variable);
  }
  if (!environment.variables.empty()) return;
  std::erase_if(variables, [&](const auto& variable) {
    return variable.first != "PWD" && has(variable.second, (root / "").string());
  });
}

}  // namespace

Variables outside_stacks(Variables variables) {
  for (const fs::path& root : entered_generations(variables)) leave(root, variables);
  variables.erase(stack_variable);
  variables.erase(entered_variable);
  return variables;
}

}  // namespace gpusetup
