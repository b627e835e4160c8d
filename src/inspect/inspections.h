// The inspections. Each returns a description of what it saw, or throws a Defect.
#pragma once

#include "base/text.h"
#include "inspect/api.h"

namespace gpusetup {

/// An empty `stack` allows any folder.
[[nodiscard]] std::string load_libraries(const std::filesystem::path& stack,
                                         const Strings& libraries);
[[nodiscard]] std::string library_version(const std::string& name);
void require_from(const std::filesystem::path& stack, const std::filesystem::path& library);
/// Fails if a main CUDA library came from outside the stack, even indirectly or by preloading.
void require_no_intruder(const std::filesystem::path& stack);

[[nodiscard]] std::string compile_with_nvrtc(const std::filesystem::path& library,
                                             std::string target);

[[nodiscard]] std::string start_driver();
[[nodiscard]] std::string list_cuda_devices();
[[nodiscard]] std::string run_ptx();

[[nodiscard]] std::string copy_through_gpus(const std::string& cudart);
[[nodiscard]] std::string multiply_matrices(const std::string& cudart, const std::string& cublas);
[[nodiscard]] std::string convolve(const std::string& cudart, const std::string& cudnn);

[[nodiscard]] std::string list_opencl_devices(const std::filesystem::path& stack);
[[nodiscard]] std::string run_opencl_source(std::size_t number,
                                            const std::filesystem::path& binary_file);
[[nodiscard]] std::string run_opencl_binary(std::size_t number,
                                            const std::filesystem::path& binary_file);

}  // namespace gpusetup
