#include "posix/children.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <new>
#include <string_view>
#include <system_error>

#include "posix/spawn.h"

namespace gpusetup::platform {
namespace {

/// The leaders. That of a group which needs notice before it is killed is negative.
using Groups = std::array<std::atomic<pid_t>, 1024>;

std::atomic<Groups*> running_groups = nullptr;
std::atomic<int> finishing_children = 0;
std::atomic<int> waiting_signal = 0;

void stop_children() {
  const Groups* groups = running_groups;
  if (groups == nullptr) return;
  bool has_given_notice = false;
  for (const auto& group : *groups) {
    const pid_t leader = group.load();
    if (leader != 0) kill(-std::abs(leader), leader < 0 ? SIGTERM : SIGKILL);
    has_given_notice = has_given_notice || leader < 0;
  }
  if (!has_given_notice) return;
  constexpr timespec notice{.tv_sec = 0, .tv_nsec = 200'000'000};
  nanosleep(&notice, nullptr);
  for (const auto& group : *groups) {
    if (const pid_t leader = group.load(); leader < 0) kill(leader, SIGKILL);
  }
}

void on_interrupt(int signal_number) {
  if (finishing_children > 0 && waiting_signal.exchange(signal_number) == 0) {
    constexpr std::string_view notice =
        "\nstopping once this change to the system is whole; interrupt again to leave at once\n";
    [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, notice.data(), notice.size());
    return;
  }
  stop_children();
  (void)std::signal(signal_number, SIG_DFL);
  (void)std::raise(signal_number);
}

/// SIGKILL cannot be handled, so a guardian process waits for gpusetup's end of a pipe to close,
/// and then kills the process groups that are listed in shared memory.
class Guardian {
 public:
  Guardian() {
    void* memory =
        mmap(nullptr, sizeof(Groups), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
    if (memory == MAP_FAILED || !open_pipe(pipe_)) {
      throw std::system_error(errno, std::generic_category(), "cannot start a program");
    }
    running_groups = new (memory) Groups{};
    process_ = fork();
    if (process_ == 0) stand_guard();
    close(pipe_[0]);
  }
  Guardian(const Guardian&) = delete;
  Guardian& operator=(const Guardian&) = delete;
  ~Guardian() {
    close(pipe_[1]);
    if (process_ > 0) waitpid(process_, nullptr, 0);
  }

 private:
  /// Other threads may have held any lock at the fork, so this makes only system calls.
  [[noreturn]] void stand_guard() const {
    setsid();
    constexpr int most_descriptors = 1024;
    for (int descriptor = 0; descriptor < most_descriptors; ++descriptor) {
      if (descriptor != pipe_[0]) close(descriptor);
    }
    close(pipe_[1]);
    char nothing = 0;
    while (read(pipe_[0], &nothing, 1) < 0 && errno == EINTR) {
    }
    stop_children();
    _exit(0);
  }

  std::array<int, 2> pipe_{};
  pid_t process_ = 0;
};

void replace_group(pid_t from, pid_t to) {
  for (auto& group : *running_groups) {
    pid_t expected = from;
    if (group.compare_exchange_strong(expected, to)) return;
  }
}

}  // namespace

void handle_interrupts() {
  for (const int signal_number : {SIGINT, SIGTERM, SIGHUP}) {
    // A signal that the caller ignores, as nohup does, stays ignored.
    if (std::signal(signal_number, on_interrupt) == SIG_IGN) {
      (void)std::signal(signal_number, SIG_IGN);
    }
  }
}

ChildWatch::ChildWatch(bool must_finish) : must_finish_(must_finish) {
  static const Guardian guardian;
  if (must_finish_) ++finishing_children;
}

void ChildWatch::started(pid_t leader, bool needs_notice) {
  if (!must_finish_) replace_group(0, leader_ = needs_notice ? -leader : leader);
}

ChildWatch::~ChildWatch() {
  if (leader_ != 0) replace_group(leader_, 0);
  if (must_finish_ && --finishing_children == 0 && waiting_signal != 0) {
    on_interrupt(waiting_signal);
  }
}

}  // namespace gpusetup::platform
