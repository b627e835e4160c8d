#pragma once

#include "base/finding.h"
#include "recipe/recipe.h"
#include "resolve/tool_rules.h"

namespace gpusetup {

/// The KEY=VALUE arguments of `check`, `versions` and `init`: a part of a recipe and of a machine.
struct Query {
  Recipe recipe;
  Machine machine;
  std::optional<ProfilerUse> profiler;
  bool names_device = false;
  Findings findings;  ///< About versions that are not judged, because nothing is known of them.
};

/// The arguments override `machine`. Adds to `catalog` any named version that is newer than it.
[[nodiscard]] Query read_query(const Strings& arguments, Catalog& catalog,
                               const Machine& machine = {});

}  // namespace gpusetup
