#pragma once

#include <string>

#include "environment/environment.h"

namespace gpusetup {

/// bash and zsh read what is written for sh.
enum class Shell { sh, fish, powershell, cmd };

/// `name` may be a path, as in SHELL. One that is not known is taken to read sh.
[[nodiscard]] Shell shell_named(const std::string& name);
/// The one that the user is most likely typing into.
[[nodiscard]] Shell users_shell(const Variables& environment);

/// One word that the shell reads as exactly this text. For cmd, that is a word of a batch file.
[[nodiscard]] std::string shell_word(const std::string& text, Shell shell);

/// A path as one word of a command for the user to type, quoted only if it must be.
[[nodiscard]] std::string as_typed(const std::filesystem::path& path);

/// Sets the variables. Running it again, as a nested shell does, adds nothing twice.
[[nodiscard]] std::string to_script(const Environment& environment, Shell shell);

/// The same for a profile to run. It gives way to a stack that `run` or `env` has entered.
[[nodiscard]] std::string to_default_script(const Environment& environment, Shell shell);
/// Turns a shell's variables from `before` into `after`.
[[nodiscard]] std::string to_script(const Variables& before, const Variables& after, Shell shell);

}  // namespace gpusetup
