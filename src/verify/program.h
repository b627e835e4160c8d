// One program that is built with nvcc and run on the GPU, and the ways to build it.
#pragma once

#include "verify/checks.h"

namespace gpusetup {

struct Program {
  std::string name;
  Check build;
  Check run;
  std::filesystem::path folder;  ///< A copy of its sources.
  /// The original relative path from the sample's folder to the samples' shared headers. Unless the
  /// program has a `tool`, the headers are now in `../common`.
  std::string common_was;
  std::filesystem::path tool;  ///< The make or CMake that runs its own build file, if any.
  SampleNeeds needs;
  std::optional<Version> oldest_card;  ///< The first compute capability in its build file.
  std::vector<Version> targets;        ///< Compute capabilities; empty lets nvcc choose.
  std::filesystem::path file;          ///< The executable, once it is built.
  std::string obstacle;                ///< Why it cannot be built, if it cannot.
};

struct Build {
  std::string tool;
  std::vector<platform::Command> commands;
  std::filesystem::path product;
  std::string compiler;   ///< The host compiler in words, where the lock does not name it.
  std::string suspicion;  ///< A likely cause, added to the message if the build fails.
};

[[nodiscard]] Build build_with_nvcc(const Program& program, const std::filesystem::path& nvcc,
                                    bool predates_cuda_11, const CheckRunner& runner);
// These builders may create or edit the program's build file.
[[nodiscard]] Build build_with_make(const Program& program, const StackUnderTest& tested,
                                    const CheckRunner& runner);
[[nodiscard]] Build build_with_cmake(const Program& program, const StackUnderTest& tested,
                                     const CheckRunner& runner);
/// `tested` must have a Visual Studio toolchain.
[[nodiscard]] Build build_with_msbuild(const Program& program, const StackUnderTest& tested,
                                       const CheckRunner& runner);

/// The samples that the lock names, copied under `scratch` unless there is an `obstacle`.
[[nodiscard]] std::vector<Program> prepare_samples(const StackUnderTest& tested,
                                                   const CheckRunner& runner,
                                                   const std::filesystem::path& scratch,
                                                   std::string obstacle);

/// Checks the profilers on `program`. `kernel` names a GPU kernel that the program launches.
void check_profilers(const StackUnderTest& tested, const Program& program,
                     const std::string& kernel, CheckRunner& runner);

}  // namespace gpusetup
