// Starts programs in a stack.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "environment/environment.h"
#include "store/generation.h"

namespace gpusetup {

/// The variables that `run` and `env` add.
[[nodiscard]] Environment entered(const Generation& generation, const Variables& callers);

/// Whether this process is a stack's lasting `python`, and not gpusetup by its own name.
[[nodiscard]] bool is_python_launcher();

/// Becomes the Python of the stack that the launcher belongs to. `called_as` is the name that it
/// was started by, which may be that of a virtual environment's link to it. Returns only by
/// failing.
[[noreturn]] void launch_python(const std::string& called_as, const Strings& arguments);

}  // namespace gpusetup
