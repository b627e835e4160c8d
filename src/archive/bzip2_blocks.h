// A bzip2 file is a row of independent blocks, which begin at any bit and have no index. They are
// found by the 48 bits that each begins with.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/files.h"

namespace gpusetup {

/// The bits from one mark to the next. A block's data can hold a mark by chance, and is then more
/// than one piece.
struct Bzip2Piece {
  enum class Mark { none, block, stream_end };
  Mark mark = Mark::none;
  std::string bytes;  ///< With the first two of the next piece.
  unsigned first_bit = 0;

  void append(const Bzip2Piece& next);
  /// The piece as the start of a file of its own.
  [[nodiscard]] std::string as_stream() const;
  /// What follows the mark: the CRC of the block, or of the whole stream.
  [[nodiscard]] std::uint32_t crc() const;
};

class Bzip2Splitter {
 public:
  explicit Bzip2Splitter(ByteSource input) : input_(std::move(input)) {}

  /// The first piece is the file's header. Nothing at the end, or where no mark follows in time.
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
