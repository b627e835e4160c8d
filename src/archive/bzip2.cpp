#include <bzlib.h>

#include <bit>
#include <deque>
#include <future>
#include <utility>

#include "archive/bzip2_blocks.h"
#include "archive/decoders.h"
#include "archive/errors.h"
#include "base/parallel.h"

namespace gpusetup {
namespace {

using Mark = Bzip2Piece::Mark;

constexpr std::size_t most_threads = 16;
/// A block of long runs can expand to 46 MB, so output past this size is decoded on demand.
constexpr std::size_t portion_bytes = std::size_t{3} << 19;
constexpr int most_chance_marks = 8;

[[noreturn]] void refuse_damage() { throw BadArchive("its bzip2 data is damaged or cut short"); }

/// Decodes one piece with libbz2, which needs a whole block for any output, and checks its CRC.
class Block {
 public:
  explicit Block(const Bzip2Piece& piece) : input_(piece.as_stream()) {
    if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
    stream_.next_in = input_.data();
    stream_.avail_in = static_cast<unsigned>(input_.size());
    decode_portion();
  }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() { BZ2_bzDecompressEnd(&stream_); }

  [[nodiscard]] bool is_cut_short() const { return result_ == BZ_OK && portion_.empty(); }

  std::string_view read() {
    if (std::exchange(is_taken_, true)) {
      if (portion_.size() < portion_bytes) return {};
      decode_portion();
    }
    if (result_ != BZ_OK) refuse_damage();
    return portion_;
  }

 private:
  void decode_portion() {
    portion_.resize(portion_bytes);
    stream_.next_out = portion_.data();
    stream_.avail_out = portion_bytes;
    result_ = BZ2_bzDecompress(&stream_);
    if (result_ == BZ_MEM_ERROR) throw std::bad_alloc();
    portion_.resize(portion_bytes - stream_.avail_out);
    if (portion_.size() < portion_bytes) BZ2_bzDecompressEnd(&stream_);
  }

  std::string input_;
  std::string portion_;
  bz_stream stream_{};
  int result_ = BZ_OK;
  bool is_taken_ = false;
};

class Bzip2Decoder {
 public:
  explicit Bzip2Decoder(ByteSource input) : splitter_(std::move(input)) {}

  std::string_view read() {
    for (;;) {
      if (const std::string_view bytes = block_ ? block_->read() : ""; !bytes.empty()) return bytes;
      block_.reset();
      if (has_ended_) return {};
      take_next_piece();
    }
  }

 private:
  struct Job {
    Bzip2Piece piece;
    std::future<std::unique_ptr<Block>> block;  ///< Declared after `piece`, which it reads from.
  };

  void start_jobs() {
    while (jobs_.size() <= threads_) {
      auto piece = splitter_.next();
      if (!piece) return;
      Job& job = *jobs_.emplace_back(std::make_unique<Job>(Job{std::move(*piece)}));
      if (job.piece.mark != Mark::block) continue;
      job.block = std::async(in_background, [&job] { return std::make_unique<Block>(job.piece); });
    }
  }

  std::unique_ptr<Job> next_job() {
    start_jobs();
    if (jobs_.empty()) refuse_damage();
    auto job = std::move(jobs_.front());
    jobs_.pop_front();
    return job;
  }

  void take_next_piece() {
    const auto job = next_job();
    Bzip2Piece& piece = job->piece;
    if (piece.mark != Mark::block) return pass_between_streams(piece);
    block_ = job->block.get();
    for (int marks = 0; block_->is_cut_short(); ++marks) {
      if (marks == most_chance_marks) refuse_damage();
      piece.append(next_job()->piece);
      block_ = std::make_unique<Block>(piece);
    }
    stream_crc_ = std::rotl(stream_crc_, 1) ^ piece.crc();
    start_jobs();
  }

  void pass_between_streams(const Bzip2Piece& piece) {
    // An end mark, its CRC and the next header take this much. Other trailing data is ignored.
    constexpr std::size_t joint_bytes = 17;
    constexpr std::size_t header_bytes = 6;
    const bool is_sound = piece.mark == Mark::none ? piece.bytes.size() == header_bytes
                                                   : piece.crc() == std::exchange(stream_crc_, 0);
    if (!is_sound) refuse_damage();
    has_ended_ =
        piece.mark == Mark::stream_end && (jobs_.empty() || piece.bytes.size() > joint_bytes);
  }

  Bzip2Splitter splitter_;
  std::size_t threads_ = std::min(processor_count(), most_threads);
  std::deque<std::unique_ptr<Job>> jobs_;
  std::unique_ptr<Block> block_;
  std::uint32_t stream_crc_ = 0;
  bool has_ended_ = false;
};

}  // namespace

ByteSource decode_bzip2(ByteSource compressed) {
  return
      [decoder = std::make_shared<Bzip2Decoder>(std::move(compressed))] { return decoder->read(); };
}

}  // namespace gpusetup
