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
    put_file,      ///< A copy of `source`, marked as untouched.
    restore_file,  ///< A copy of `source`.
    put_link,      ///< To `source`.
    remove_file,
    remove_empty_folder,
    set_value,  ///< Of `target` in the key `place`; deletes it if there is no `value`.
  };
  Kind kind = Kind::put_file;
  std::string place;  ///< The folder or registry key that was claimed.
  Scope scope = Scope::user;
  std::string target;
  std::string source;
  std::optional<platform::RegistryText> value;
};
using Changes = std::vector<Change>;

/// The first change that could not be made in a place.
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

/// The hidden first argument of that gpusetup. A file of changes and its SHA-256 follow.
constexpr const char* elevated_command = "__elevated";
[[nodiscard]] bool carry_out_as_elevated(const Strings& arguments);

}  // namespace gpusetup
