// Chooses versions. Pure: it reads a recipe, a machine and the catalog, and nothing else.
#pragma once

#include <set>

#include "base/finding.h"
#include "machine/machine.h"
#include "recipe/recipe.h"
#include "resolve/stack.h"

namespace gpusetup {

struct Preferences {
  /// Installed versions, which stay while they work.
  Versions keep;
  /// Where a constraint was given up, the release closest to it is wanted rather than the newest.
  std::map<std::string, Version> close_to;
  /// CUDA releases that the source turned out not to have.
  std::set<Version> unavailable_cuda;
  /// The drivers that can be installed, best first. With none, any branch is taken to be.
  std::vector<Version> driver_offers;
  /// Codes of findings that count as warnings.
  Strings allowed;
  /// The stack is not gpusetup's, and so brings no compiler.
  bool own_compiler = false;
};

struct Resolution {
  /// The newest stack that works or, if none does, the one with the fewest errors.
  Stack stack;
  Findings findings;
  /// For each library, every release that would do, best first. Sources differ in which they have.
  std::map<std::string, Releases> choices;
  /// The driver that the stack is to run on: the machine's, unless the recipe has it changed.
  std::optional<Version> driver;
  /// Those of the recipe's that this CUDA and these cards can use.
  Strings profilers;

  [[nodiscard]] bool works() const { return count(findings, Severity::error) == 0; }
};

[[nodiscard]] Resolution resolve(const Recipe& recipe, const Machine& machine,
                                 const Catalog& catalog, const Preferences& preferences = {});

[[nodiscard]] CudaUse cuda_use(const Recipe& recipe, const Preferences& preferences);

/// The machine as if nothing were known of its driver.
[[nodiscard]] Machine with_any_driver(Machine machine);

/// The stack's versions, as exactly as the recipe and the catalog give them.
[[nodiscard]] Versions versions_of(const Stack& stack, const Recipe& recipe);

}  // namespace gpusetup
