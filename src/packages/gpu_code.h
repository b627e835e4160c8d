// The GPU code inside a library or a program, and the cards that can run it.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>

#include "base/version.h"

namespace gpusetup {

/// What one piece of GPU code was compiled for.
struct CodeTarget {
  /// Targets that end in `f` run on one generation, and those that end in `a` on one capability.
  enum class Suffix { none, family, exact };

  int ptx_version = 0;  ///< 87 for PTX 8.7; 0 for machine code.
  int number = 0;       ///< 86 for compute capability 8.6.
  Suffix suffix = Suffix::none;

  [[nodiscard]] bool is_ptx() const { return ptx_version != 0; }
  /// As nvcc spells it: "sm_86", or "compute_90a" for PTX.
  [[nodiscard]] std::string text() const;
  /// For PTX, the oldest CUDA whose driver can compile it.
  [[nodiscard]] Version cuda_needed() const;

  bool operator==(const CodeTarget&) const = default;
  bool operator<(const CodeTarget& other) const {
    return std::tie(ptx_version, number, suffix) <
           std::tie(other.ptx_version, other.number, other.suffix);
  }
};
using CodeTargets = std::set<CodeTarget>;

struct GpuCode {
  /// A module is the code of one source file. This counts the modules of each set of targets.
  std::map<CodeTargets, std::size_t> modules;

  [[nodiscard]] CodeTargets targets() const;
};

/// "sm_80, sm_86, compute_86"
[[nodiscard]] std::string describe(const CodeTargets& targets);

/// Reads a file of any kind and size, one block at a time. It has no modules if it has no kernels.
[[nodiscard]] GpuCode read_gpu_code(const std::filesystem::path& file);

/// How a card gets its code, from worst to best.
enum class CodeFit { none, ptx_too_new, ptx, machine_code };
/// `driver_cuda` is the newest CUDA that the card's driver supports, if that is known.
[[nodiscard]] CodeFit fit_of(const GpuCode& code, const Version& capability,
                             const std::optional<Version>& driver_cuda);

}  // namespace gpusetup
