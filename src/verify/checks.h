// The checks, by subject. Each adds its results to the runner.
#pragma once

#include "verify/verify.h"

namespace gpusetup {

void check_files(const StackUnderTest& tested, CheckRunner& runner);
void check_packages(const StackUnderTest& tested, CheckRunner& runner);

/// The stack's libraries, each as NAME, or as NAME=VERSION if it can report its version.
[[nodiscard]] Strings libraries_to_load(const Lock& lock);
void check_libraries(const StackUnderTest& tested, CheckRunner& runner);

/// Checks the driver without a toolkit: lists its cards, and runs a kernel on each.
void check_driver(CheckRunner& runner);
/// Computes with the libraries. `stack` is the folder that they must load from, or `anywhere`.
void compute_with(const CudaLibraries& libraries, const std::string& stack, CheckRunner& runner);
constexpr const char* anywhere = "-";

/// Checks nvcc with the built-in kernel and the samples, and then checks the profilers.
void check_compiler(const StackUnderTest& tested, CheckRunner& runner);
void check_other_compiler(const std::filesystem::path& nvcc, CheckRunner& runner);

/// Reads the stack's libraries, and judges their code against the target cards.
void check_code(const StackUnderTest& tested, CheckRunner& runner);
/// Has the stack's NVRTC, nvcc and copies of ptxas compile for the target cards.
void check_jit(const StackUnderTest& tested, CheckRunner& runner);

void check_python(const StackUnderTest& tested, CheckRunner& runner);
struct FrameworkUse {
  std::filesystem::path python;
  std::string framework;
  std::string check;  ///< What its checks' names start with.
  bool is_for_gpu = true;
  bool must_be_cuda_build = true;  ///< Even where there is no GPU.
  bool can_compile = true;         ///< False for a TensorFlow that has no ptxas.
};
void check_framework(const FrameworkUse& use, CheckRunner& runner);
void check_own_framework(const StackUnderTest& tested, const std::string& framework,
                         CheckRunner& runner);

/// The stack's GPU packages, and those that load system libraries, which are imported as checks.
[[nodiscard]] std::vector<const KnownPackage*> packages_to_import(const StackUnderTest& tested);
/// Imports the package and, in a stack for the GPU, runs its kernel.
void check_package(const StackUnderTest& tested, const KnownPackage& package, CheckRunner& runner);
void check_kernel(const std::filesystem::path& python, const KnownPackage& package,
                  CheckRunner& runner);

void check_opencl(const StackUnderTest& tested, CheckRunner& runner);
/// Checks the machine's own OpenCL. Adds no result if there is no loader or no device.
void check_other_opencl(CheckRunner& runner);

}  // namespace gpusetup
