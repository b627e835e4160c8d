#pragma once

#include <mutex>

#include "packages/gpu_code.h"

namespace gpusetup {

/// Keeps what each large file holds by the file's hash, so that a home reads it only once.
class GpuCodeCache {
 public:
  explicit GpuCodeCache(std::filesystem::path file);

  /// `hash` is empty if it is not known. May be called from several threads at once.
  [[nodiscard]] GpuCode read(const std::filesystem::path& library, const std::string& hash);
  /// Does nothing if no file was read, or if the home cannot be written.
  void save() const;

 private:
  std::filesystem::path file_;
  std::mutex mutex_;
  std::map<std::string, GpuCode> known_;
  bool has_changed_ = false;
};

}  // namespace gpusetup
