// Each function turns the placeholders of one part of a drafted lock into exact files.
#pragma once

#include "draft/draft.h"
#include "tools/sources.h"

namespace gpusetup {

struct SourceAnswer {
  enum class Kind {
    pinned,
    unreachable,
    lacks_release,  ///< Another CUDA release may do.
  };
  Kind kind = Kind::pinned;
  std::string reason;
};

[[nodiscard]] SourceAnswer pin_from_nvidia(const StackRequest& request,
                                           const Resolution& resolution, Sources& sources,
                                           Part& toolkit);
/// If the samples cannot be downloaded, marks the part as unreachable and does not fail.
void pin_samples(const StackRequest& request, Sources& sources, Part& samples);

[[nodiscard]] SourceAnswer pin_from_conda(const StackRequest& request, const Resolution& resolution,
                                          Sources& sources, Part& toolkit);
/// NVIDIA does not serve the zlib that some cuDNNs load, so it comes from conda-forge for any
/// source.
void pin_zlibwapi(const Machine& machine, Sources& sources, Part& toolkit);
[[nodiscard]] inline bool is_open_zlibwapi(const Artifact& artifact) {
  return artifact.name == "zlibwapi" && !artifact.is_known();
}
/// Pins a CondaEnvironment part. The nth placeholder gets the version of the nth spec's package. If
/// conda-forge has no solution, the part gets an omission that names `if_lacking`.
void pin_environment(const Machine& machine, Sources& sources, Part& part,
                     const std::string& if_lacking);
void pin_python(const StackRequest& request, const Stack& stack, Sources& sources, Part& python);

/// `build` is the stack's PyTorch, if it has one.
[[nodiscard]] Solution solve_wheels(WheelQuery query, const Release* build, const Machine& machine,
                                    Sources& sources);
void pin_wheels(const StackRequest& request, const Stack& stack, Sources& sources, Lock& lock);

}  // namespace gpusetup
