#include "download/streaming_unpacker.h"

#include "base/parallel.h"

namespace gpusetup {

void StreamingUnpacker::start(const fs::path& file) {
  abandon();
  if (!work_) return;
  state_ = State::growing;
  file_ = file;
  size_ = position_ = 0;
  done_ = std::async(in_background, work_, ByteSource([this] { return read(); }));
}

void StreamingUnpacker::grew_to(std::uint64_t size) {
  const std::lock_guard lock(mutex_);
  size_ = size;
  changed_.notify_one();
}

void StreamingUnpacker::abandon() {
  {
    const std::lock_guard lock(mutex_);
    state_ = State::abandoned;
    changed_.notify_one();
  }
  if (done_.valid()) done_.wait();
  input_.reset();
}

void StreamingUnpacker::move_verified(const fs::path& from, const fs::path& to) {
  const std::lock_guard lock(mutex_);
  if (input_) input_->close();  // Windows cannot rename an open file.
  platform::move(from, to);
  file_ = to;
  if (state_ == State::growing) state_ = State::verified;
  changed_.notify_one();
}

std::string_view StreamingUnpacker::read() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return position_ < size_ || state_ != State::growing; });
  if (state_ == State::abandoned) throw Cancelled();
  if (!input_ || !input_->is_open()) {
    input_.emplace(file_).seek(static_cast<std::int64_t>(position_), SEEK_SET);
  }
  const std::string_view block = input_->read(size_ - position_);
  // An archive is read only once, and would push the files that come out of it from memory.
  constexpr std::uint64_t batch = std::uint64_t{16} << 20;
  if (position_ / batch != (position_ + block.size()) / batch) input_->release_cache(position_);
  position_ += block.size();
  return block;
}

bool StreamingUnpacker::wait() {
  if (state_ != State::verified) return false;
  try {
    done_.get();
    return true;
  } catch (const std::exception&) {
    return false;  // The caller retries with the whole file, which works or reports the error.
  }
}

}  // namespace gpusetup
