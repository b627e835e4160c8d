#pragma once

#include "install/installer.h"
#include "workflow/context.h"

namespace gpusetup {

struct VerifiedStack {
  InstallResult result;
  Lock lock;
};

struct VerifiedEnvironment {
  InstallResult result;
  Versions versions;
};

/// Runs all checks of an installed stack again, and records its status if the home is writable.
[[nodiscard]] VerifiedStack verify_named_stack(Context& context, const std::string& name);
/// Checks the CUDA and the frameworks that the caller's variables lead to, whoever installed them.
[[nodiscard]] VerifiedEnvironment verify_environment(Context& context);

}  // namespace gpusetup
