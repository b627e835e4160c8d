// OpenCL 1.1, which every platform has. The numbers are those of Khronos' CL/cl.h.
#include <fmt/core.h>

#include <array>
#include <cstdint>

#include "base/files.h"
#include "inspect/inspections.h"

namespace gpusetup {
namespace {

constexpr unsigned platform_name = 0x0902;
constexpr unsigned device_type = 0x1000;
constexpr unsigned device_name = 0x102B;
constexpr unsigned program_binary_sizes = 0x1165;
constexpr unsigned program_binaries = 0x1166;
constexpr unsigned program_build_log = 0x1183;
constexpr std::intptr_t context_platform = 0x1084;
constexpr std::uint64_t cpu_type = 2;
constexpr std::uint64_t gpu_type = 4;
constexpr std::uint64_t any_type = 0xFFFFFFFF;
constexpr std::uint64_t copy_host_memory = 32;
constexpr int device_not_found = -1;
constexpr int platform_not_found = -1001;

constexpr const char* source = R"(
__kernel void square(__global float* numbers) {
  const size_t index = get_global_id(0);
  numbers[index] *= numbers[index];
})";

Api load_opencl() {
  const auto explain = [](const Api& /*opencl*/, int error) {
    return fmt::format("OpenCL error {}", error);
  };
  if (platform::os() == Os::macos) {
    return {"/System/Library/Frameworks/OpenCL.framework/OpenCL", explain};
  }
  return {platform::is_windows() ? "OpenCL.dll" : "libOpenCL.so.1", explain};
}

template <typename... Subject>
std::string text_about(const Api& opencl, const char* function, Subject... subject) {
  std::size_t size = 0;
  opencl.call(function, subject..., std::size_t{0}, nullptr, &size);
  std::string text(size + 1, '\0');
  opencl.call(function, subject..., size, text.data(), nullptr);
  return std::string(trim(text.substr(0, text.find('\0'))));
}

template <typename... Parent>
std::vector<Handle> list_of(const Api& opencl, const char* function, int if_none,
                            Parent... parent) {
  unsigned count = 0;
  const int status = opencl.ask(function, parent..., 0U, nullptr, &count);
  if (status != if_none) opencl.require(function, status);
  std::vector<Handle> handles(status == 0 ? count : 0);
  if (!handles.empty()) opencl.call(function, parent..., count, handles.data(), nullptr);
  return handles;
}

struct Device {
  Handle platform;
  Handle id;
};

std::vector<Device> find_devices(const Api& opencl) {
  std::vector<Device> devices;
  for (Handle owner : list_of(opencl, "clGetPlatformIDs", platform_not_found)) {
    for (Handle id : list_of(opencl, "clGetDeviceIDs", device_not_found, owner, any_type)) {
      devices.push_back({owner, id});
    }
  }
  return devices;
}

std::string title_of(const Api& opencl, const Device& device) {
  return fmt::format("{} ({})", text_about(opencl, "clGetDeviceInfo", device.id, device_name),
                     text_about(opencl, "clGetPlatformInfo", device.platform, platform_name));
}

std::string kind_of(std::string_view binary) {
  constexpr std::array<std::pair<std::string_view, const char*>, 5> starts = {{
      {"\177ELF", "an ELF file"},
      {"poclbin", "PoCL's bitcode and machine code"},
      {"BC\xC0\xDE", "LLVM bitcode"},
      {"\x03\x02\x23\x07", "SPIR-V"},
      {"bplist", "Apple's property list"},
  }};
  for (const auto& [start, kind] : starts) {
    if (binary.starts_with(start)) return kind;
  }
  return has(binary, ".target sm_") ? "PTX text" : "its vendor's own format";
}

class Session {
 public:
  Session(const Api& opencl, std::size_t number) : opencl_(opencl) {
    const std::vector<Device> devices = find_devices(opencl);
    if (number >= devices.size()) throw Defect("the device is gone");
    const Device& device = devices[number];
    device_ = device.id;
    const std::array<std::intptr_t, 3> properties = {
        context_platform, reinterpret_cast<std::intptr_t>(device.platform), 0};
    context_ = make("clCreateContext", properties.data(), 1U, &device_, nullptr, nullptr);
    queue_ = make("clCreateCommandQueue", context_, device_, std::uint64_t{0});
  }

  [[nodiscard]] Handle from_source() const {
    return build(make("clCreateProgramWithSource", context_, 1U, &source, nullptr));
  }

  [[nodiscard]] Handle from_binary(const std::string& binary) const {
    const std::size_t size = binary.size();
    const char* bytes = binary.data();
    return build(make("clCreateProgramWithBinary", context_, 1U, &device_, &size, &bytes, nullptr));
  }

  [[nodiscard]] std::string binary_of(Handle program) const {
    std::size_t size = 0;
    opencl_.call("clGetProgramInfo", program, program_binary_sizes, sizeof size, &size, nullptr);
    if (size == 0) throw Defect("the device gives no binary");
    std::string binary(size, '\0');
    char* bytes = binary.data();
    opencl_.call("clGetProgramInfo", program, program_binaries, sizeof bytes, &bytes, nullptr);
    return binary;
  }

  void run(Handle program) const {
    const std::size_t count = 1024;
    const std::size_t bytes = count * sizeof(float);
    std::vector<float> numbers = sample_numbers(count, 1);
    std::vector<float> squares = numbers;
    for (float& number : squares) number *= number;

    Handle buffer = make("clCreateBuffer", context_, copy_host_memory, bytes, numbers.data());
    Handle kernel = make("clCreateKernel", program, "square");
    opencl_.call("clSetKernelArg", kernel, 0U, sizeof buffer, &buffer);
    opencl_.call("clEnqueueNDRangeKernel", queue_, kernel, 1U, nullptr, &count, nullptr, 0U,
                 nullptr, nullptr);
    opencl_.call("clEnqueueReadBuffer", queue_, buffer, /*blocking*/ 1U, std::size_t{0}, bytes,
                 numbers.data(), 0U, nullptr, nullptr);
    require_equal(numbers, squares);
  }

 private:
  /// For a function that returns a handle, and gives its status through a last argument.
  template <typename... Arguments>
  Handle make(const char* function, Arguments... arguments) const {
    int status = 0;
    auto* made = opencl_.ask<Handle>(function, arguments..., &status);
    opencl_.require(function, status);
    return made;
  }

  Handle build(Handle program) const {
    const int status = opencl_.ask("clBuildProgram", program, 1U, &device_, "", nullptr, nullptr);
    if (status == 0) return program;
    throw Defect(fmt::format(
        "{}\nclBuildProgram: OpenCL error {}",
        text_about(opencl_, "clGetProgramBuildInfo", program, device_, program_build_log), status));
  }

  const Api& opencl_;
  Handle device_ = nullptr;
  Handle context_ = nullptr;
  Handle queue_ = nullptr;
};

}  // namespace

std::string list_opencl_devices(const std::filesystem::path& stack) {
  const Api opencl = load_opencl();
  require_from(stack, opencl.file());
  Strings lines;
  for (const Device& device : find_devices(opencl)) {
    std::uint64_t type = 0;
    opencl.call("clGetDeviceInfo", device.id, device_type, sizeof type, &type, nullptr);
    const char* kind = (type & cpu_type) != 0 ? "cpu" : "other";
    lines.push_back(
        fmt::format("{}\t{}", (type & gpu_type) != 0 ? "gpu" : kind, title_of(opencl, device)));
  }
  return join(lines, "\n");
}

std::string run_opencl_source(std::size_t number, const std::filesystem::path& binary_file) {
  const Api opencl = load_opencl();
  const Session session(opencl, number);
  Handle program = nullptr;
  // Some platforms put off compiling until the first launch, so that is timed too.
  const auto time = time_of([&] { session.run(program = session.from_source()); });
  const std::string binary = session.binary_of(program);
  write_file(binary_file, binary);
  return fmt::format("right from source, built in {:.0f} ms to {} bytes of {}", time.count() * 1000,
                     binary.size(), kind_of(binary));
}

std::string run_opencl_binary(std::size_t number, const std::filesystem::path& binary_file) {
  const Api opencl = load_opencl();
  const Session session(opencl, number);
  const std::string binary = read_file(binary_file);
  const auto time = time_of([&] { session.run(session.from_binary(binary)); });
  return fmt::format("right from that binary, built in {:.0f} ms", time.count() * 1000);
}

}  // namespace gpusetup
