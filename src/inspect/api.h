// A C library called with no headers, and the rules that every inspection shares.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "platform.h"

namespace gpusetup {

/// Thrown when an inspection fails, as a whole or on one device.
class Defect : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Every kind of handle in CUDA, cuDNN and OpenCL is a pointer.
using Handle = void*;

class Api {
 public:
  /// Gives an error code in words.
  using Explain = std::string (*)(const Api&, int);

  Api(const std::string& name, Explain explain);

  /// A function's signature is taken from the arguments, so each must have its parameter's type.
  template <typename Result = int, typename... Arguments>
  Result ask(const char* function, Arguments... arguments) const {
    auto* found = library_.function<Result(Arguments...)>(function);
    if (found == nullptr) throw Defect(file().string() + " has no " + function);
    return found(arguments...);
  }
  /// For a function that returns 0 when it works.
  template <typename... Arguments>
  void call(const char* function, Arguments... arguments) const {
    require(function, ask(function, arguments...));
  }
  /// For a function whose first argument receives a new handle.
  template <typename... Arguments>
  Handle create(const char* function, Arguments... arguments) const {
    Handle handle = nullptr;
    call(function, &handle, arguments...);
    return handle;
  }
  void require(const char* function, int status) const;

  [[nodiscard]] std::filesystem::path file() const { return library_.file(); }

 private:
  platform::Library library_;
  Explain explain_;
};

/// Tries every GPU, even after one has failed. Returns "1 GPU", "2 GPUs".
std::string on_every_gpu(int count, const std::function<void(int)>& work);

/// Test data: small whole numbers in no simple order. Sums of their products are exact at any
/// precision that a GPU may choose, and a transposed answer differs from the right one.
[[nodiscard]] std::vector<float> sample_numbers(std::size_t count, unsigned seed);
void require_equal(const std::vector<float>& computed, const std::vector<float>& expected);

[[nodiscard]] std::chrono::duration<double> time_of(const std::function<void()>& work);

}  // namespace gpusetup
