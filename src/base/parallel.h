#pragma once

#include <cstddef>
#include <functional>

namespace gpusetup {

[[nodiscard]] std::size_t processor_count();

/// Calls `work` for each index below `count`, on at most `workers` threads. After an exception no
/// further index is started, `on_failure` is called, and the first exception is thrown once the
/// running calls have ended.
void parallel_for(std::size_t count, std::size_t workers,
                  const std::function<void(std::size_t)>& work,
                  const std::function<void()>& on_failure = {});

}  // namespace gpusetup
