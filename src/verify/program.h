// One program that is built with nvcc and run on the GPU, and the ways to build it.
#pragma once

#include "verify/checks.h"

namespace gpusetup {

struct Program {
  std::string name;
  Check build;
  Check run;
  std::filesystem::path folder;  ///< A copy of its sources.
  /// The way from its own folder to the samples' headers. Unless it has a `tool`, they are now in
  /// `../common`.
  std::string common_was;
  std::filesystem::path tool;  ///< The make or CMake for its own build file.
  SampleNeeds needs;
  std::optional<Version> oldest_card;  ///< The first that its build file lists.
  std::vector<Version> targets;        ///< None leaves the choice to nvcc.
  std::filesystem::path file;          ///< Once it is built.
  std::string obstacle;                ///< Why it cannot be built, if it cannot.
};

struct Build {
  std::string tool;
  std::vector<platform::Command> commands;
  std::filesystem::path product;
  std::string compiler;   ///< The host compiler in words, where the lock does not name it.
  std::string suspicion;  ///< What to add if it fails.
};

[[nodiscard]] Build build_with_nvcc(const Program& program, const std::filesystem::path& nvcc,
                                    bool predates_cuda_11, const CheckRunner& runner);
// These may write or change the file that they build by.
[[nodiscard]] Build build_with_make(const Program& program, const StackUnderTest& tested,
                                    const CheckRunner& runner);
[[nodiscard]] Build build_with_cmake(const Program& program, const StackUnderTest& tested,
                                     const CheckRunner& runner);
/// The subject must have a toolchain.
[[nodiscard]] Build build_with_msbuild(const Program& program, const StackUnderTest& tested,
                                       const CheckRunner& runner);

/// The samples that the lock names, copied under `scratch` unless there is an `obstacle`.
[[nodiscard]] std::vector<Program> prepare_samples(const StackUnderTest& tested,
                                                   const CheckRunner& runner,
                                                   const std::filesystem::path& scratch,
                                                   std::string obstacle);

/// `kernel` is the name of one that `program` launches.
void check_profilers(const StackUnderTest& tested, const Program& program,
                     const std::string& kernel, CheckRunner& runner);

}  // namespace gpusetup
