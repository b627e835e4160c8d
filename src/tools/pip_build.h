#pragma once

#include <filesystem>
#include <vector>

#include "platform.h"
#include "store/store.h"

namespace gpusetup {

/// A command that runs this Python's own pip, whatever the caller's pip settings say about where
/// packages belong.
[[nodiscard]] platform::Command pip_command(const std::filesystem::path& interpreter,
                                            const Variables& stack_variables,
                                            const Strings& arguments);

/// Builds source packages with the stack's own pip, offline, and installs them for that Python:
/// into it, or else under `prefix`. Fails with exit code 5, and a message that names `what`.
void build_packages(const std::filesystem::path& interpreter, const Strings& files,
                    const std::string& what, const Variables& stack_variables, const Home& home,
                    const std::filesystem::path& prefix = {});

}  // namespace gpusetup
