#include <lzma.h>

#include <semaphore>

#include "archive/decoders.h"
#include "archive/errors.h"
#include "base/parallel.h"

namespace gpusetup {
namespace {

/// What a thread needs for the blocks of `xz -6`: its dictionary, its input and its output.
constexpr std::uint64_t memory_per_thread = std::uint64_t{38} << 20;
constexpr std::size_t most_xz_threads = 16;

class XzDecoder {
 public:
  explicit XzDecoder(ByteSource input)
      : input_(std::move(input)), has_threads_(thread_permit().try_acquire()) {
    lzma_mt settings{};
    settings.flags = LZMA_CONCATENATED;
    settings.threads =
        static_cast<std::uint32_t>(has_threads_ ? std::min(processor_count(), most_xz_threads) : 1);
    // With too little memory for two blocks, liblzma streams, and needs only the dictionary.
    settings.memlimit_threading = settings.threads > 1 ? settings.threads * memory_per_thread : 0;
    settings.memlimit_stop = UINT64_MAX;
    result_ = lzma_stream_decoder_mt(&stream_, &settings);
  }
  XzDecoder(const XzDecoder&) = delete;
  XzDecoder& operator=(const XzDecoder&) = delete;
  ~XzDecoder() {
    lzma_end(&stream_);
    if (has_threads_) thread_permit().release();
  }

  std::string_view read() {
    stream_.next_out = reinterpret_cast<std::uint8_t*>(output_.data());
    stream_.avail_out = output_.size();
    while (stream_.avail_out == output_.size() && result_ != LZMA_STREAM_END) {
      if (result_ == LZMA_MEM_ERROR) throw std::bad_alloc();
      if (result_ != LZMA_OK) throw BadArchive("its xz data is damaged or cut short");
      if (stream_.avail_in == 0 && !has_ended_) {
        const std::string_view block = input_();
        stream_.next_in = reinterpret_cast<const std::uint8_t*>(block.data());
        stream_.avail_in = block.size();
        has_ended_ = block.empty();
      }
      result_ = lzma_code(&stream_, has_ended_ ? LZMA_FINISH : LZMA_RUN);
    }
    return {output_.data(), output_.size() - stream_.avail_out};
  }

 private:
  /// Only one decoder at a time gets threads: they cost much memory, and already fill every core.
  static std::binary_semaphore& thread_permit() {
    static std::binary_semaphore permit(1);
    return permit;
  }

  ByteSource input_;
  bool has_threads_;
  bool has_ended_ = false;
  lzma_stream stream_{};
  lzma_ret result_;
  std::string output_ = std::string(std::size_t{256} << 10, '\0');
};

}  // namespace

ByteSource decode_xz(ByteSource compressed) {
  return [decoder = std::make_shared<XzDecoder>(std::move(compressed))] { return decoder->read(); };
}

}  // namespace gpusetup
