#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "archive/errors.h"
#include "base/files.h"

struct inflate_state;

namespace gpusetup {

/// Reads a zip file from its first byte to its last, so that a wheel is unpacked while it arrives.
/// libarchive can do that too, but it then knows no member's mode, and its zlib takes nearly twice
/// as long as ISA-L. Throws BadArchive for all that only a reader with the whole file can read.
class ZipStream {
 public:
  explicit ZipStream(ByteSource source);
  ZipStream(const ZipStream&) = delete;
  ZipStream& operator=(const ZipStream&) = delete;
  ~ZipStream();

  /// The next member's path, which ends in a slash for a folder. Nothing once the index begins.
  [[nodiscard]] std::optional<std::string> next();
  /// The next bytes of that member; none at its end.
  [[nodiscard]] std::string_view read();

  struct IndexEntry {
    std::string path;
    std::uint64_t offset = 0;  ///< Where the member starts.
    bool executable = false;
  };
  /// The entries of the index, which follows the last member and alone says what the file holds.
  [[nodiscard]] std::optional<IndexEntry> next_in_index();

  [[nodiscard]] std::uint64_t member_offset() const { return member_offset_; }
  [[nodiscard]] std::uint64_t bytes_read() const {
    return received_ - block_.size() - unread_.size();
  }

 private:
  void fill_block();
  [[nodiscard]] std::string take(std::size_t count);
  [[nodiscard]] std::string_view inflate();

  ByteSource source_;
  std::string_view block_;
  std::string unread_;  ///< Bytes before `block_` that the decoder took and did not need.
  std::uint64_t received_ = 0;
  std::uint64_t member_offset_ = 0;
  std::string signature_;  ///< Of the record that is being read.
  std::uint64_t stored_left_ = 0;
  bool is_inflating_ = false;
  std::size_t size_fields_ = 0;  ///< The bytes of sizes that follow the member, if any do.
  std::unique_ptr<inflate_state> decoder_;
  std::string output_;
};

}  // namespace gpusetup
