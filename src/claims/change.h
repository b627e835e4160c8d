// One change outside the home, as data, so that an elevated gpusetup can be handed a list of them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/scope.h"
#include "base/text.h"
#include "platform_registry.h"

namespace gpusetup {

struct Change {
  enum class Kind {
    put_file,      ///< Copies `source` to `target`, and marks the copy as untouched.
    restore_file,  ///< Copies `source` to `target`, with no such mark.
    put_link,      ///< Makes `target` a symbolic link to `source`.
    remove_file,
    remove_empty_folder,
    set_value,  ///< Sets `target` in the registry key `place`; deletes it if there is no `value`.
  };
  Kind kind = Kind::put_file;
  std::string place;  ///< The folder or registry key that was claimed.
  Scope scope = Scope::user;
  std::string target;
  std::string source;
  std::optional<platform::RegistryText> value;
};
using Changes = std::vector<Change>;

/// The first change that failed in a `place`: a claimed folder or registry key.
struct Fault {
  std::string place;
  std::string reason;
  std::string remedy;
  bool denied = false;
};
using Faults = std::vector<Fault>;

/// Makes every change that it can. Where this process is denied and the scope is `system`, one
/// elevated gpusetup is started for the rest.
[[nodiscard]] Faults carry_out(const Changes& changes, const std::filesystem::path& scratch);

/// The hidden first argument of the elevated gpusetup. A file of changes and its SHA-256 follow.
constexpr const char* elevated_command = "__elevated";
[[nodiscard]] bool carry_out_as_elevated(const Strings& arguments);

}  // namespace gpusetup
