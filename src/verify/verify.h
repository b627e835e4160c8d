#pragma once

#include <optional>
#include "base/finding.h"
#include "catalog/catalog.h"
#include "lock/lock.h"
#include "plan/visual_studio.h"
#include "store/contents.h"
#include "store/stacks.h"
#include "store/target.h"
#include "verify/check_runner.h"
#include "verify/results.h"

namespace gpusetup {

/// The stack under test.
struct StackUnderTest {
  const Lock& lock;
  Generation generation;
  const Catalog& catalog;
  StackTarget target;
  StudioPlan studio;
  Versions python_packages;  ///< As they were installed.
  /// Dates are enough in `apply`, which has just installed the packages or hashed them.
  IntegrityCheck package_integrity = IntegrityCheck::hashes;
  bool may_write = true;       ///< Whether built samples may be left in the stack.
  bool checks_copies = false;  ///< False in `apply`, which is about to renew the copies.
  /// The generation that this one replaces, whose results stand for checks with the same inputs.
  std::optional<Generation> earlier;
};

/// Each library's name or path; empty for a library that is absent.
struct CudaLibraries {
  std::string cudart;
  std::string cublas;
  std::string cudnn;
};

/// The GPU software in an environment that gpusetup did not set up.
struct ExternalStack {
  CudaLibraries libraries;
  Strings library_folders;  ///< Folders of libraries that the loader would not find by itself.
  std::filesystem::path nvcc;
  std::filesystem::path python;
  Versions frameworks;
  Strings packages;  ///< The normalized names of all that its Python has.
};

struct Verification {
  Checks checks;
  std::string name;  ///< The stack's name; empty for an external stack.
  std::string suits;
  bool lacked_gpu = false;
  CheckGroups groups;  ///< To be saved in the generation.

  [[nodiscard]] Status status() const;
  /// Whether the command must exit with code 6.
  [[nodiscard]] bool is_rejected(bool strict) const;
  [[nodiscard]] Findings findings(bool strict) const;
};

/// The variables of a process inside the stack, without those that the caller has set for another
/// stack, Python or compiler. The checks must judge the stack, and not the caller's shell.
[[nodiscard]] Variables variables_for_checks(const Environment& environment,
                                             const Variables& callers);

/// Runs every check that applies. The runner's variables are those of a process inside the stack.
[[nodiscard]] Verification verify_stack(const StackUnderTest& tested, CheckRunner runner);
[[nodiscard]] Verification verify_external_stack(const ExternalStack& found, const Catalog& catalog,
                                                 CheckRunner runner);

}  // namespace gpusetup
