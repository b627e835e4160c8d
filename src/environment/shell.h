#pragma once

#include <string>

#include "environment/environment.h"

namespace gpusetup {

/// bash and zsh read what is written for sh.
enum class Shell { sh, fish, powershell, cmd };

/// `name` may be a path, as in SHELL. An unknown shell is treated as sh.
[[nodiscard]] Shell shell_named(const std::string& name);
/// The shell that the user is most likely typing into.
[[nodiscard]] Shell users_shell(const Variables& environment);

/// Quotes the text so that the shell reads it as one word. For cmd, it is quoted for a batch file.
[[nodiscard]] std::string shell_word(const std::string& text, Shell shell);

/// A path as one word of a command for the user to type, quoted only if it must be.
[[nodiscard]] std::string as_typed(const std::filesystem::path& path);

/// A script that sets the variables. Running it again, as a nested shell does, adds nothing twice.
[[nodiscard]] std::string to_script(const Environment& environment, Shell shell);

/// Like `to_script`, for a shell profile. It does not replace a stack that `run` or `env` entered.
[[nodiscard]] std::string to_default_script(const Environment& environment, Shell shell);
/// A script that changes a shell's variables from `before` to `after`.
[[nodiscard]] std::string to_script(const Variables& before, const Variables& after, Shell shell);

}  // namespace gpusetup
