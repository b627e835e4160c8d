#pragma once

#include <string>

namespace gpusetup {

/// How far a step reaches.
enum class Scope {
  stack,   ///< Inside the home.
  user,    ///< The user's own profile, registry or folders.
  system,  ///< The whole machine. It needs consent, and an administrator's rights.
};

[[nodiscard]] inline std::string to_string(Scope scope) {
  if (scope == Scope::stack) return "stack";
  return scope == Scope::user ? "user" : "system";
}

[[nodiscard]] inline Scope scope_named(const std::string& name) {
  return name == "system" ? Scope::system : Scope::user;
}

}  // namespace gpusetup
