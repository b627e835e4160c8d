// A package to build, and all that decides the wheel which comes of it.
#pragma once

#include "lock/lock.h"
#include "packages/source_tree.h"

namespace gpusetup {

struct Source {
  Source(std::string in_words, std::string package, std::filesystem::path place,
         const Catalog& catalog);

  std::string title;  ///< For messages, as "`flash-attn 2.8.3`".
  std::filesystem::path folder;
  SourceTree tree;
  std::string name;
  CudaBuild cuda = CudaBuild::no;
  const BuildRules* rules = nullptr;
  Strings requirements;  ///< The names of the packages that its build uses.

  std::string digest;  ///< Of its archive. Empty for a folder of the user's.
  bool is_editable = false;
  Variables variables;  ///< What its build needs, apart from the stack's.
};

/// Whether the stack has what a build for the GPU takes.
[[nodiscard]] bool builds_for_gpu(const Source& source, const Lock& lock);
/// The variables that make the package build for the lock's target cards.
[[nodiscard]] Variables gpu_variables(const Source& source, const Lock& lock);

/// A hash of the source, its build requirements, Python, the frameworks, the flags and, for native
/// code, the compiler, CUDA and the targets. `settings` are the recipe's and the caller's
/// variables.
[[nodiscard]] std::string build_key(const Source& source, const Lock& lock,
                                    const Variables& settings);

}  // namespace gpusetup
