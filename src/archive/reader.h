#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/files.h"

struct archive;

namespace gpusetup {

/// Gives the next bytes of a stream, valid until the next call; none at its end.
using ByteSource = std::function<std::string_view()>;

[[nodiscard]] ByteSource file_source(const std::filesystem::path& file);

class BadArchive : public std::runtime_error {
  using runtime_error::runtime_error;
};

/// An archive that would reach outside its folder, or create what is not a file.
class UnsafeArchive : public BadArchive {
  using BadArchive::BadArchive;
};

struct Member {
  enum class Kind { file, folder, symbolic_link, hard_link, special };
  Kind kind = Kind::file;
  std::string path;
  std::string target;
  bool executable = false;
  std::uint64_t size = 0;  ///< As the archive states it, if it does.
};

/// Streams a tar, zip or 7z archive, one member at a time.
class ArchiveReader {
 public:
  /// `start` is where the archive begins in the file.
  explicit ArchiveReader(const std::filesystem::path& file, std::int64_t start = 0);
  explicit ArchiveReader(ByteSource source);
  ArchiveReader(const ArchiveReader&) = delete;
  ArchiveReader& operator=(const ArchiveReader&) = delete;
  ~ArchiveReader() = default;

  [[nodiscard]] std::optional<Member> next();
  /// The content of the member that `next` returned.
  [[nodiscard]] ByteSource content();
  [[nodiscard]] std::uint64_t input_position() const;

 private:
  ArchiveReader();
  void check(long long result) const;
  void open();

  std::optional<InputFile> file_;
  std::int64_t start_ = 0;
  ByteSource source_;
  std::exception_ptr source_failure_;
  std::vector<char> block_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace gpusetup
