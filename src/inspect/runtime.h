#pragma once

#include "inspect/api.h"

namespace gpusetup {

/// A wrapper of cudart. GPU memory is never freed, since the process is about to end.
class Runtime {
 public:
  explicit Runtime(const std::string& cudart);

  /// Makes each GPU the current one in turn. Returns "1 GPU", "2 GPUs".
  std::string on_every_gpu(const std::function<void()>& work) const;

  [[nodiscard]] Handle allocate(std::size_t bytes) const;
  [[nodiscard]] Handle upload(const std::vector<float>& numbers) const;
  [[nodiscard]] std::vector<float> download(Handle memory, std::size_t count) const;
  /// `send` and `receive` wait for the copy to end.
  void send(Handle memory, const void* from, std::size_t bytes) const;
  void receive(void* to, Handle memory, std::size_t bytes) const;

  [[nodiscard]] const Api& api() const { return api_; }

 private:
  Api api_;
};

}  // namespace gpusetup
