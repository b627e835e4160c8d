// The machine that a generation was made for, which need not be the one that it is installed on.
#pragma once

#include "catalog/catalog.h"
#include "machine/machine.h"
#include "store/generation.h"

namespace gpusetup {

// The codes that `--allow` takes for what is built for the target, or judged against it.
constexpr const char* no_nvcc_code = "no-nvcc";
constexpr const char* cpu_build_code = "cpu-build";
constexpr const char* code_missing_code = "code-missing";
constexpr const char* jit_failed_code = "jit-failed";

struct StackTarget {
  Machine machine;
  Strings allowed;  ///< Those of the codes above that only warn.

  /// The machine's cards whose compute capability is known.
  [[nodiscard]] std::vector<Gpu> cards() const {
    std::vector<Gpu> known = machine.known_gpus();
    std::erase_if(known, [](const Gpu& gpu) { return !gpu.capability; });
    return known;
  }
};

void save_target(const Generation& generation, const StackTarget& target);
/// Earlier releases saved none. Then the cards are those of the generation's `CUDAARCHS` or else
/// the host's, and the checks that those releases lacked only warn.
[[nodiscard]] StackTarget load_target(const Generation& generation, const Machine& host,
                                      const Catalog& catalog);

}  // namespace gpusetup
