#include "archive/zip_stream.h"

#include <isa-l/igzip_lib.h>
#include <algorithm>

#include "base/text.h"

namespace gpusetup {

namespace {

constexpr std::string_view member_signature = "PK\3\4";
constexpr std::string_view index_signature = "PK\1\2";
constexpr std::string_view sizes_signature = "PK\7\10";
constexpr std::uint64_t see_zip64 = 0xFFFFFFFF;
constexpr std::size_t inflated_block_size = std::size_t{256} << 10;

std::uint64_t number_at(std::string_view bytes, std::size_t offset, std::size_t size) {
  if (offset + size > bytes.size()) throw BadArchive("a header is cut short");
  return little_endian(bytes.substr(offset, size));
}

/// The 64-bit numbers among a header's extra fields; empty if it has none.
std::string_view zip64_field(std::string_view extra) {
  while (extra.size() >= 4) {
    const std::string_view field = extra.substr(4, number_at(extra, 2, 2));
    if (number_at(extra, 0, 2) == 1) return field;
    extra.remove_prefix(4 + field.size());
  }
  return {};
}

}  // namespace

ZipStream::ZipStream(ByteSource source)
    : source_(std::move(source)),
      decoder_(std::make_unique<inflate_state>()),
      output_(inflated_block_size, '\0') {}

ZipStream::~ZipStream() = default;

void ZipStream::fill_block() {
  if (!block_.empty()) return;
  block_ = source_();
  received_ += block_.size();
  if (block_.empty()) throw BadArchive("it ends too early");
}

std::string ZipStream::take(std::size_t count) {
  std::string bytes = unread_.substr(0, count);
  unread_.erase(0, count);
  while (bytes.size() < count) {
    fill_block();
    const std::string_view piece = block_.substr(0, count - bytes.size());
    bytes += piece;
    block_.remove_prefix(piece.size());
  }
  return bytes;
}

std::optional<std::string> ZipStream::next() {
  while (!read().empty()) {
  }
  if (size_fields_ > 0) {
    // The checksum comes before the sizes, with or without a signature before it.
    const bool is_signed = take(4) == sizes_signature;
    (void)take(size_fields_ + (is_signed ? 4 : 0));
  }
  member_offset_ = bytes_read();
  signature_ = take(4);
  if (signature_ == index_signature) return std::nullopt;
  if (signature_ != member_signature) throw BadArchive("a member has no header");

  const std::string header = take(26);
  const bool is_encrypted = (number_at(header, 2, 2) & 1U) != 0;
  const bool sizes_follow = (number_at(header, 2, 2) & 8U) != 0;
  const std::uint64_t method = number_at(header, 4, 2);
  std::string path = take(number_at(header, 22, 2));
  const std::string extra = take(number_at(header, 24, 2));
  const std::string_view zip64 = zip64_field(extra);
  is_inflating_ = method == 8;
  if (is_encrypted || (method != 0 && !is_inflating_) || !is_utf8(path) ||
      path.find_first_of(std::string_view("\\\0", 2)) != std::string::npos) {
    throw BadArchive("a member is written in an unusual way");
  }
  size_fields_ = 0;
  if (sizes_follow) size_fields_ = zip64.empty() ? 8 : 16;
  if (is_inflating_) {
    isal_inflate_init(decoder_.get());
  } else {
    stored_left_ = number_at(header, 18, 4);
    if (stored_left_ == see_zip64) stored_left_ = number_at(zip64, 0, 8);
  }
  return path;
}

std::string_view ZipStream::inflate() {
  inflate_state& state = *decoder_;
  state.next_out = reinterpret_cast<std::uint8_t*>(output_.data());
  state.avail_out = static_cast<std::uint32_t>(output_.size());
  while (state.avail_out > 0 && state.block_state != ISAL_BLOCK_FINISH) {
    fill_block();
    const std::string_view input = block_.substr(0, inflated_block_size);
    // ISA-L only reads its input, though its pointer is not const.
    state.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(input.data()));
    state.avail_in = static_cast<std::uint32_t>(input.size());
    if (isal_inflate(&state) < 0) throw BadArchive("a member's data is damaged");
    block_.remove_prefix(input.size() - state.avail_in);
  }
  if (state.block_state == ISAL_BLOCK_FINISH) {
    is_inflating_ = false;
    // The decoder reads ahead by up to eight bytes, which belong to the next record.
    for (int bit = state.read_in_length % 8; bit + 8 <= state.read_in_length; bit += 8) {
      unread_ += static_cast<char>(state.read_in >> static_cast<unsigned>(bit));
    }
  }
  return std::string_view(output_).substr(0, output_.size() - state.avail_out);
}

std::string_view ZipStream::read() {
  if (is_inflating_) return inflate();
  if (stored_left_ == 0) return {};
  fill_block();
  const std::string_view piece = block_.substr(0, stored_left_);
  block_.remove_prefix(piece.size());
  stored_left_ -= piece.size();
  return piece;
}

std::optional<ZipStream::IndexEntry> ZipStream::next_in_index() {
  if (signature_ == "PK\5\6" || signature_ == "PK\6\6") return std::nullopt;
  if (signature_ != index_signature) throw BadArchive("its index is damaged");
  const std::string header = take(42);
  const std::uint64_t mode = number_at(header, 36, 2);
  IndexEntry entry{.path = take(number_at(header, 24, 2)),
                   .offset = number_at(header, 38, 4),
                   .executable = (mode & 0111U) != 0};
  const std::string extra = take(number_at(header, 26, 2));
  if (entry.offset == see_zip64) {
    // The field has only those of the two sizes and the offset that did not fit.
    const std::size_t sizes = (number_at(header, 16, 4) == see_zip64 ? 8U : 0U) +
                              (number_at(header, 20, 4) == see_zip64 ? 8U : 0U);
    entry.offset = number_at(zip64_field(extra), sizes, 8);
  }
  (void)take(number_at(header, 28, 2));
  signature_ = take(4);
  return entry;
}

}  // namespace gpusetup
