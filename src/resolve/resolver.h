// Chooses versions. Pure: it reads a recipe, a machine and the catalog, and nothing else.
#pragma once

#include <set>

#include "base/finding.h"
#include "catalog/catalog.h"
#include "machine/machine.h"
#include "recipe/recipe.h"

namespace gpusetup {

/// Releases in the catalog, which must outlive it. Null where the stack has no such part.
struct Stack {
  const FrameworkBuild* framework = nullptr;
  const CudaRelease* cuda = nullptr;
  const CudnnRelease* cudnn = nullptr;
  const PythonRelease* python = nullptr;

  [[nodiscard]] bool wheels_bring_cuda() const {
    return framework != nullptr && framework->brings_cuda;
  }
};

struct Preferences {
  /// Installed versions, which stay while they work.
  Versions keep;
  /// Where a pin was given up, the release closest to it is wanted rather than the newest.
  std::map<std::string, Version> near;
  /// CUDA releases that the source turned out not to have.
  std::set<Version> unavailable_cuda;
  /// Codes of findings that count as warnings.
  Strings allowed;
};

struct Resolution {
  /// The newest stack that works or, if none does, the one with the fewest errors.
  Stack stack;
  Findings findings;
  /// Every cuDNN that would do as well, best first, since sources differ in which they have.
  std::vector<const CudnnRelease*> cudnn_choices;

  [[nodiscard]] bool works() const { return count(findings, Severity::error) == 0; }
};

[[nodiscard]] Resolution resolve(const Recipe& recipe, const Machine& machine,
                                 const Catalog& catalog, const Preferences& preferences = {});

/// The stack's versions, as exactly as the recipe and the catalog give them.
[[nodiscard]] Versions versions_of(const Stack& stack, const Recipe& recipe);

/// The lowest driver with which all of the stack runs, if one is on record for the OS.
[[nodiscard]] std::optional<Version> lowest_driver(const Stack& stack, const std::string& os);

}  // namespace gpusetup
