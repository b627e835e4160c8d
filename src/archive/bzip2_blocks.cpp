#include "archive/bzip2_blocks.h"

#include <algorithm>
#include <array>
#include <utility>

namespace gpusetup {
namespace {

constexpr std::uint64_t block_mark = 0x314159265359;
constexpr std::uint64_t end_mark = 0x177245385090;
constexpr std::size_t mark_bytes = 6;
constexpr std::uint64_t mark_mask = (std::uint64_t{1} << 48) - 1;
/// Pieces overlap by this much, so that one shifted to a byte boundary still ends in real data.
constexpr std::size_t shared_bytes = 2;
/// Larger than any valid block, which is at most 900,000 symbols with the longest codes.
constexpr std::size_t max_piece_bytes = std::size_t{3} << 20;

/// Two bytes from the middle of a window are enough to rule out nearly all windows as marks.
constexpr std::size_t middle_of(std::uint64_t window) { return window >> 16 & 0xFFFFU; }

const auto& possible_middles() {
  static const auto table = [] {
    std::array<bool, 1 << 16> possible{};
    for (unsigned shift = 0; shift < 8; ++shift) {
      possible.at(middle_of(block_mark << shift)) = true;
      possible.at(middle_of(end_mark << shift)) = true;
    }
    return possible;
  }();
  return table;
}

}  // namespace

void Bzip2Piece::append(const Bzip2Piece& next) {
  bytes.resize(bytes.size() - shared_bytes);
  bytes += next.bytes;
}

std::string Bzip2Piece::as_stream() const {
  constexpr std::string_view header = "BZh9";  // The largest block size, so any block fits.
  std::string stream(header);
  stream.resize(header.size() + bytes.size() - 1);
  const unsigned shift = first_bit;
  std::transform(bytes.begin(), bytes.end() - 1, bytes.begin() + 1, stream.begin() + header.size(),
                 [shift](std::uint8_t high, std::uint8_t low) {
                   return static_cast<char>(high << shift | low >> (8 - shift));
                 });
  return stream;
}

std::uint32_t Bzip2Piece::crc() const {
  const std::string start =
      Bzip2Piece{mark, bytes.substr(0, mark_bytes + 5), first_bit}.as_stream();
  std::uint32_t value = 0;
  for (const char byte : std::string_view(start).substr(start.size() - 4)) {
    value = value << 8 | static_cast<std::uint8_t>(byte);
  }
  return value;
}

std::optional<Bzip2Piece> Bzip2Splitter::cut_at_mark() {
  const auto& possible = possible_middles();
  const std::string_view bytes = rest_.bytes;
  std::uint64_t window = window_;
  for (std::size_t at = scanned_; at < bytes.size(); ++at) {
    window = window << 8 | static_cast<std::uint8_t>(bytes[at]);
    if (!possible[middle_of(window)] || at < mark_bytes) continue;
    for (unsigned shift = 0; shift < 8; ++shift) {
      const std::uint64_t mark = window >> shift & mark_mask;
      if (mark != block_mark && mark != end_mark) continue;
      const std::size_t bit = 8 * (at + 1 - mark_bytes) - shift;
      Bzip2Piece piece = std::exchange(
          rest_, {mark == block_mark ? Bzip2Piece::Mark::block : Bzip2Piece::Mark::stream_end,
                  std::string(bytes.substr(bit / 8)), static_cast<unsigned>(bit % 8)});
      piece.bytes.resize(bit / 8 + shared_bytes);
      scanned_ = at + 1 - bit / 8;
      window_ = window;
      return piece;
    }
  }
  scanned_ = bytes.size();
  window_ = window;
  return std::nullopt;
}

std::optional<Bzip2Piece> Bzip2Splitter::next() {
  while (!has_ended_) {
    if (auto piece = cut_at_mark()) return piece;
    const std::string_view block = input_();
    has_ended_ = block.empty() || rest_.bytes.size() > max_piece_bytes;
    if (has_ended_) return Bzip2Piece{rest_.mark, rest_.bytes + '\0', rest_.first_bit};
    rest_.bytes += block;
  }
  return std::nullopt;
}

}  // namespace gpusetup
