#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <future>

namespace gpusetup {

[[nodiscard]] std::size_t processor_count();

/// For std::async: on a new thread or, if the system allows no more, when the result is asked for.
constexpr std::launch in_background = std::launch::async | std::launch::deferred;

/// Thrown by work that was told to stop. The failure that caused the stop is reported instead.
class Cancelled : public std::exception {};

/// Calls `work` for each index below `count`, on at most `workers` threads. After an exception no
/// further index is started, `on_failure` is called, and the first exception is thrown once the
/// running calls have ended.
void parallel_for(std::size_t count, std::size_t workers,
                  const std::function<void(std::size_t)>& work,
                  const std::function<void()>& on_failure = {});

}  // namespace gpusetup
