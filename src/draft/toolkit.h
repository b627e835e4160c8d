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

/// Whether the installed toolkit satisfies this draft, and so can be reused.
[[nodiscard]] bool still_suits(const Part& installed, const Part& draft,
                               const StackRequest& request, const Resolution& resolution);

/// Drafts NVIDIA's samples, unless the toolkit includes them or the recipe sets `samples_path`.
[[nodiscard]] Part draft_samples(const StackRequest& request, const CudaRelease& cuda,
                                 const Part& toolkit);

}  // namespace gpusetup
