#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

namespace gpusetup {

std::size_t processor_count() { return std::max(1U, std::thread::hardware_concurrency()); }

void parallel_for(std::size_t count, std::size_t workers,
                  const std::function<void(std::size_t)>& work,
                  const std::function<void()>& on_failure) {
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> failed = false;
  std::atomic<bool> cancelled = false;
  std::exception_ptr first_failure;
  const auto take_work = [&] {
    for (std::size_t index = next++; index < count && !failed && !cancelled; index = next++) {
      try {
        work(index);
      } catch (const Cancelled&) {
        cancelled = true;
      } catch (...) {
        if (failed.exchange(true)) return;
        first_failure = std::current_exception();
        if (on_failure) on_failure();
      }
    }
  };
  std::vector<std::thread> threads;
  try {
    while (threads.size() + 1 < std::min(count, workers)) threads.emplace_back(take_work);
  } catch (const std::exception&) {
    // The system allows no more threads, so the threads already started do all the work.
  }
  take_work();
  for (std::thread& thread : threads) thread.join();
  if (first_failure) std::rethrow_exception(first_failure);
  if (cancelled) throw Cancelled();
}

}  // namespace gpusetup
