#include "inspect/runtime.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>

#include "inspect/inspections.h"

namespace gpusetup {
namespace {

constexpr int host_to_device = 1;
constexpr int device_to_host = 2;

std::string explain_runtime_error(const Api& runtime, int error) {
  return fmt::format("CUDA error {}: {}", error,
                     runtime.ask<const char*>("cudaGetErrorString", error));
}

/// As NVIDIA's bandwidthTest measures it: 32 MB, from memory that cannot be paged out.
std::string copy_both_ways(const Runtime& runtime) {
  constexpr std::size_t count = 8'000'000;
  constexpr std::size_t bytes = count * sizeof(std::uint32_t);
  constexpr int rounds = 4;
  Handle pinned = runtime.api().create("cudaMallocHost", 2 * bytes);
  const std::span<std::uint32_t> sent(static_cast<std::uint32_t*>(pinned), count);
  const std::span<std::uint32_t> received(sent.data() + count, count);
  std::iota(sent.begin(), sent.end(), 1U);
  std::ranges::fill(received, 0U);

  Handle memory = runtime.allocate(bytes);
  const auto best_speed = [](const std::function<void()>& copy) {
    double speed = 0;
    for (int round = 0; round < rounds; ++round) {
      speed = std::max(speed, bytes / time_of(copy).count() / 1e9);
    }
    return speed;
  };
  const double there = best_speed([&] { runtime.send(memory, sent.data(), bytes); });
  const double back = best_speed([&] { runtime.receive(received.data(), memory, bytes); });
  if (!std::ranges::equal(sent, received)) {
    throw Defect("it gave back other bytes than it was sent");
  }
  runtime.api().call("cudaFreeHost", pinned);
  return fmt::format("{:.1f} GB/s there and {:.1f} back", there, back);
}

}  // namespace

Runtime::Runtime(const std::string& cudart) : api_(cudart, explain_runtime_error) {}

std::string Runtime::on_every_gpu(const std::function<void()>& work) const {
  int count = 0;
  api_.call("cudaGetDeviceCount", &count);
  return gpusetup::on_every_gpu(count, [&](int device) {
    api_.call("cudaSetDevice", device);
    work();
  });
}

Handle Runtime::allocate(std::size_t bytes) const { return api_.create("cudaMalloc", bytes); }

void Runtime::send(Handle memory, const void* from, std::size_t bytes) const {
  api_.call("cudaMemcpy", memory, from, bytes, host_to_device);
  api_.call("cudaDeviceSynchronize");
}

void Runtime::receive(void* to, Handle memory, std::size_t bytes) const {
  api_.call("cudaDeviceSynchronize");
  api_.call("cudaMemcpy", to, memory, bytes, device_to_host);
}

Handle Runtime::upload(const std::vector<float>& numbers) const {
  Handle memory = allocate(numbers.size() * sizeof(float));
  send(memory, numbers.data(), numbers.size() * sizeof(float));
  return memory;
}

std::vector<float> Runtime::download(Handle memory, std::size_t count) const {
  std::vector<float> numbers(count);
  receive(numbers.data(), memory, count * sizeof(float));
  return numbers;
}

std::string copy_through_gpus(const std::string& cudart) {
  const Runtime runtime(cudart);
  Strings speeds;
  const std::string gpus = runtime.on_every_gpu([&] { speeds.push_back(copy_both_ways(runtime)); });
  return fmt::format("data came back intact from {}, at {}", gpus, join(speeds, "; "));
}

}  // namespace gpusetup
