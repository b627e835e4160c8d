// No child may outlive this process, or it would go on writing into a home that is not locked.
#pragma once

#include <sys/types.h>

namespace gpusetup::platform {

void handle_interrupts();

/// Held while a child runs. Each child leads its own process group, so that a time limit can kill
/// its descendants too. The terminal's Ctrl-C misses such groups, so they are tracked here.
class ChildWatch {
 public:
  explicit ChildWatch(bool must_finish);
  ChildWatch(const ChildWatch&) = delete;
  ChildWatch& operator=(const ChildWatch&) = delete;
  /// An interrupt that was deferred until the child finished takes effect here.
  ~ChildWatch();

  void started(pid_t leader, bool needs_notice);

 private:
  bool must_finish_;
  pid_t leader_ = 0;
};

}  // namespace gpusetup::platform
