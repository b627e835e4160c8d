// CUDA's driver API, which needs no toolkit.
#include <fmt/core.h>

#include <array>
#include <cstdint>

#include "base/embedded.h"
#include "inspect/inspections.h"

namespace gpusetup {
namespace {

std::string explain_driver_error(const Api& driver, int error) {
  const char* name = nullptr;
  driver.ask("cuGetErrorName", error, &name);
  return fmt::format("CUDA error {}: {}", error, name == nullptr ? "unknown" : name);
}

Api load_driver() {
  if (platform::os() == Os::macos) {
    return {"/usr/local/cuda/lib/libcuda.dylib", explain_driver_error};
  }
  return {platform::is_windows() ? "nvcuda.dll" : "libcuda.so.1", explain_driver_error};
}

int count_devices(const Api& driver) {
  int count = 0;
  driver.call("cuInit", 0U);
  driver.call("cuDeviceGetCount", &count);
  return count;
}

int device_at(const Api& driver, int index) {
  int device = 0;
  driver.call("cuDeviceGet", &device, index);
  return device;
}

constexpr unsigned blocks = 16;
constexpr unsigned threads = 64;

std::vector<float> square_on(const Api& driver, int device, std::vector<float> numbers) {
  const std::string ptx(embedded_files().at("src/verify/programs/square.ptx"));
  const std::size_t bytes = numbers.size() * sizeof(float);
  Handle context = driver.create("cuCtxCreate_v2", 0U, device);
  Handle kernel = driver.create("cuModuleGetFunction",
                                driver.create("cuModuleLoadData", ptx.c_str()), "square");
  std::uint64_t memory = 0;
  driver.call("cuMemAlloc_v2", &memory, bytes);
  driver.call("cuMemcpyHtoD_v2", memory, numbers.data(), bytes);
  std::array<void*, 1> parameters = {&memory};
  driver.call("cuLaunchKernel", kernel, blocks, 1U, 1U, threads, 1U, 1U, /*shared bytes*/ 0U,
              /*stream*/ Handle(), parameters.data(), /*extra*/ Handle());
  driver.call("cuCtxSynchronize");
  driver.call("cuMemcpyDtoH_v2", numbers.data(), memory, bytes);
  driver.call("cuCtxDestroy_v2", context);
  return numbers;
}

}  // namespace

std::string start_driver() {
  const Api driver = load_driver();
  return fmt::format("{}\n{}", driver.ask("cuInit", 0U), driver.file().string());
}

std::string list_cuda_devices() {
  const Api driver = load_driver();
  Strings names;
  on_every_gpu(count_devices(driver), [&](int index) {
    std::array<char, 256> name{};
    driver.call("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1),
                device_at(driver, index));
    names.emplace_back(name.data());
  });
  return join(names, "\n");
}

std::string run_ptx() {
  const Api driver = load_driver();
  const std::vector<float> numbers = sample_numbers(std::size_t{blocks} * threads, 1);
  std::vector<float> squares = numbers;
  for (float& number : squares) number *= number;
  const std::string gpus = on_every_gpu(count_devices(driver), [&](int index) {
    require_equal(square_on(driver, device_at(driver, index), numbers), squares);
  });
  return fmt::format("a kernel's {} squares were right on {}", squares.size(), gpus);
}

}  // namespace gpusetup
