#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/artifact.h"
#include "os.h"

namespace gpusetup {

struct ManifestQuery {
  std::string base_url;  ///< The folder that the manifest is in.
  Platform platform;
  int cuda_major = 0;  ///< cuDNN has a variant for each.
};

/// Every archive that one of NVIDIA's `redistrib` manifests lists for the platform; nothing if the
/// document is not a manifest.
[[nodiscard]] std::optional<std::vector<Artifact>> read_manifest(const std::string& document,
                                                                 const ManifestQuery& query);

}  // namespace gpusetup
