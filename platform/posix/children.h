// No child outlives this process, where it would go on writing into a home that is no longer
// locked.
#pragma once

#include <sys/types.h>

namespace gpusetup::platform {

void handle_interrupts();

/// Held while a child runs. Each leads a process group of its own, so that a time limit reaches its
/// descendants; the terminal's Ctrl-C misses such groups.
class ChildWatch {
 public:
  explicit ChildWatch(bool must_finish);
  ChildWatch(const ChildWatch&) = delete;
  ChildWatch& operator=(const ChildWatch&) = delete;
  /// An interrupt that has waited for the child takes effect here.
  ~ChildWatch();

  void started(pid_t leader);

 private:
  bool must_finish_;
  pid_t leader_ = 0;
};

}  // namespace gpusetup::platform
