#pragma once

#include <filesystem>
#include <string>

#include "workflow/context.h"

namespace gpusetup {

struct Kernel {
  std::filesystem::path folder;  ///< Its name is the kernel's.
  bool changed = false;
  Findings findings;
};

/// Gives Jupyter a kernel that starts the stack's lasting `python`, and gives the stack ipykernel
/// if it has none.
[[nodiscard]] Kernel add_kernel(Context& context, const std::string& name);

/// Deletes the kernels that were made for the stack, and no others. The caller holds the home's
/// lock.
[[nodiscard]] Findings remove_kernels(const Context& context, const std::string& name);

}  // namespace gpusetup
