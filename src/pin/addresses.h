#pragma once

#include <functional>

#include "draft/draft.h"
#include "tools/sources.h"

namespace gpusetup {

/// Replaces the `{conda-forge}` and `{index}` placeholders of a shared lock with real addresses, by
/// asking micromamba and the Python index. Nothing is asked about a file that `is_at_hand`.
void find_addresses(const StackRequest& request, const Machine& machine, Proposal& proposal,
                    Sources& sources, const std::function<bool(const Artifact&)>& is_at_hand);

}  // namespace gpusetup
