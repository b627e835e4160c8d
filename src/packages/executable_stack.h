#pragma once

#include <filesystem>

#include "machine/machine.h"

namespace gpusetup {

/// From 2.41, glibc does not load a library that asks for an executable stack.
[[nodiscard]] bool refuses_executable_stacks(const Machine& machine);

/// Clears the executable-stack flag of the wheels' libraries. PyTorch 1.10 to 1.12 and jaxlib 0.5.1
/// have it only because an assembly file lacked a note. Returns whether any file changed.
bool clear_executable_stacks(const std::filesystem::path& site);

}  // namespace gpusetup
