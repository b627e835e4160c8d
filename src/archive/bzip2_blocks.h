// A bzip2 file is a sequence of independent blocks, which begin at any bit and have no index. Each
// block is found by its mark: the 48-bit magic number that it begins with.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/files.h"

namespace gpusetup {

/// The bits from one mark to the next. A block's data can hold a mark by chance, and that block is
/// then split into several pieces.
struct Bzip2Piece {
  enum class Mark { none, block, stream_end };
  Mark mark = Mark::none;
  std::string bytes;  ///< Includes the first two bytes of the next piece.
  unsigned first_bit = 0;

  void append(const Bzip2Piece& next);
  /// The piece with a bzip2 header in front, so that it can be decoded by itself.
  [[nodiscard]] std::string as_stream() const;
  /// What follows the mark: the CRC of the block, or of the whole stream.
  [[nodiscard]] std::uint32_t crc() const;
};

class Bzip2Splitter {
 public:
  explicit Bzip2Splitter(ByteSource input) : input_(std::move(input)) {}

  /// The first piece is the file's header. Nothing at the end of input, or after an overlong piece.
  [[nodiscard]] std::optional<Bzip2Piece> next();

 private:
  [[nodiscard]] std::optional<Bzip2Piece> cut_at_mark();

  ByteSource input_;
  Bzip2Piece rest_;
  std::size_t scanned_ = 0;
  std::uint64_t window_ = 0;  ///< The last bytes that were scanned.
  bool has_ended_ = false;
};

}  // namespace gpusetup
