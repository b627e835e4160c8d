#pragma once

#include <cstdint>
#include "workflow/context.h"

namespace gpusetup {

// The workflows that change which stacks a home has, and which of them is active.

struct HomeChange {
  bool changed = false;
  Findings findings;
  std::string place;        ///< After activation: the profile or registry key that was written.
  std::uint64_t freed = 0;  ///< After garbage collection, in bytes.
};

[[nodiscard]] HomeChange activate_stack(Context& context, const std::string& name);
[[nodiscard]] HomeChange deactivate_stacks(Context& context);
[[nodiscard]] Findings remove_stack(Context& context, const std::string& name);
[[nodiscard]] HomeChange collect_garbage(Context& context, bool with_unpacked_downloads);

struct Rollback {
  Generation current;
  Record record;
  Findings findings;
};

[[nodiscard]] Rollback roll_back(Context& context, const std::string& name);

}  // namespace gpusetup
