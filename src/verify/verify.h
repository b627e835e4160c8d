#pragma once

#include "base/finding.h"
#include "catalog/catalog.h"
#include "lock/lock.h"
#include "plan/visual_studio.h"
#include "store/stacks.h"
#include "verify/check_runner.h"

namespace gpusetup {

/// The stack under test.
struct StackUnderTest {
  const Lock& lock;
  Generation generation;
  const Catalog& catalog;
  StudioPlan studio;
  Versions python_packages;    ///< As they were installed.
  bool may_write = true;       ///< Whether built samples may be left in the stack.
  bool checks_copies = false;  ///< `apply` does not, since it is about to renew them.
};

/// By name, or by path; empty where there is none.
struct CudaLibraries {
  std::string cudart;
  std::string cublas;
  std::string cudnn;
};

/// What an environment provides that gpusetup did not set up.
struct ExternalStack {
  CudaLibraries libraries;
  Strings library_folders;  ///< Of those that the loader would not find by itself.
  std::filesystem::path nvcc;
  std::filesystem::path python;
  Versions frameworks;
};

struct Verification {
  Checks checks;
  std::string name;  ///< Of the stack, if it is one.
  std::string suits;
  bool lacked_gpu = false;

  [[nodiscard]] Status status() const;
  /// Whether the command must exit with code 6.
  [[nodiscard]] bool is_rejected(bool strict) const;
  [[nodiscard]] Findings findings(bool strict) const;
};

/// Those of a process inside the stack, less what the caller has set for another stack, Python or
/// compiler: the checks judge the stack, and not the shell that they were started from.
[[nodiscard]] Variables variables_for_checks(const Environment& environment,
                                             const Variables& callers);

/// Runs every check that applies. The runner's variables are those of a process inside the stack.
[[nodiscard]] Verification verify_stack(const StackUnderTest& tested, CheckRunner runner);
[[nodiscard]] Verification verify_external_stack(const ExternalStack& found, CheckRunner runner);

}  // namespace gpusetup
