#pragma once

#include "draft/draft.h"

namespace gpusetup {

/// From this major on, conda-forge has each part of the toolkit as a package; before it there is
/// one package of libraries.
constexpr int first_split_conda_cuda = 12;

/// The toolkit with its libraries, as `source` would supply it. Files that only a manifest or a
/// channel can name are placeholders.
[[nodiscard]] Part draft_toolkit(const StackRequest& request, const Resolution& resolution,
                                 const std::string& source);

/// Whether an installed toolkit is still the answer to this draft.
[[nodiscard]] bool still_suits(const Part& installed, const Part& draft,
                               const StackRequest& request, const Resolution& resolution);

/// NVIDIA's samples for this toolkit, unless it has its own or the recipe points at a copy.
[[nodiscard]] Part draft_samples(const StackRequest& request, const CudaRelease& cuda,
                                 const Part& toolkit);

}  // namespace gpusetup
