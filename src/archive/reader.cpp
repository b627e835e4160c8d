#include "archive/reader.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>

#include "base/text.h"

namespace gpusetup {
namespace {

constexpr std::size_t block_size = std::size_t{256} << 10;

/// The lists of a stack's files are JSON, which can hold no other names.
std::string checked_name(const char* name) {
  constexpr std::size_t max_bytes = 4096;
  if (name == nullptr || !is_utf8(name)) throw BadArchive("a member's name is not UTF-8");
  std::string text = name;
  if (text.size() > max_bytes) throw UnsafeArchive("a member's path is longer than 4096 bytes");
  return text;
}

Member::Kind kind_of(archive_entry* entry) {
  if (archive_entry_hardlink(entry) != nullptr) return Member::Kind::hard_link;
  switch (archive_entry_filetype(entry)) {
    case AE_IFREG:
      return Member::Kind::file;
    case AE_IFDIR:
      return Member::Kind::folder;
    case AE_IFLNK:
      return Member::Kind::symbolic_link;
    default:
      return Member::Kind::special;
  }
}

}  // namespace

ByteSource file_source(const std::filesystem::path& file) {
  return [input = std::make_shared<InputFile>(file)] { return input->read(); };
}

ArchiveReader::ArchiveReader()
    : block_(block_size), archive_(archive_read_new(), archive_read_free) {
  // Named one by one, because libarchive's other filters start outside programs.
  for (const auto support : {archive_read_support_filter_gzip, archive_read_support_filter_bzip2,
                             archive_read_support_filter_xz, archive_read_support_filter_zstd,
                             archive_read_support_format_tar, archive_read_support_format_zip,
                             archive_read_support_format_7zip}) {
    support(archive_.get());
  }
}

ArchiveReader::ArchiveReader(const std::filesystem::path& file, std::int64_t start)
    : ArchiveReader() {
  start_ = start;
  file_.emplace(file).seek(start, SEEK_SET);
  source_ = [&input = *file_] { return input.read(); };
  archive_read_set_seek_callback(
      archive_.get(), [](archive* /*archive*/, void* context, la_int64_t offset, int from) {
        auto* self = static_cast<ArchiveReader*>(context);
        const std::int64_t position =
            self->file_.value().seek(from == SEEK_SET ? self->start_ + offset : offset, from);
        return position < 0 ? la_int64_t{ARCHIVE_FATAL} : position - self->start_;
      });
  open();
}

ArchiveReader::ArchiveReader(ByteSource source) : ArchiveReader() {
  source_ = std::move(source);
  open();
}

void ArchiveReader::open() {
  const auto read = [](archive* /*archive*/, void* context, const void** bytes) -> la_ssize_t {
    auto* self = static_cast<ArchiveReader*>(context);
    try {
      const std::string_view block = self->source_();
      *bytes = block.data();
      return static_cast<la_ssize_t>(block.size());
    } catch (...) {  // It must not unwind through libarchive.
      self->source_failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  };
  check(archive_read_open(archive_.get(), this, nullptr, read, nullptr));
}

void ArchiveReader::check(long long result) const {
  // libarchive goes on past a failed read while it tries formats.
  if (source_failure_) std::rethrow_exception(source_failure_);
  if (result >= 0) return;
  const char* reason = archive_error_string(archive_.get());
  throw BadArchive(reason != nullptr ? reason : "it is damaged");
}

std::optional<Member> ArchiveReader::next() {
  archive_entry* entry = nullptr;
  const int result = archive_read_next_header(archive_.get(), &entry);
  check(result == ARCHIVE_WARN ? 0 : result);
  if (result == ARCHIVE_EOF) return std::nullopt;

  Member member{
      .kind = kind_of(entry),
      .path = checked_name(archive_entry_pathname(entry)),
      .executable = (archive_entry_perm(entry) & 0111U) != 0,
      .size = static_cast<std::uint64_t>(std::max<la_int64_t>(archive_entry_size(entry), 0))};
  const char* target = member.kind == Member::Kind::hard_link ? archive_entry_hardlink(entry)
                                                              : archive_entry_symlink(entry);
  if (target != nullptr) member.target = checked_name(target);
  return member;
}

ByteSource ArchiveReader::content() {
  return [this] {
    const la_ssize_t count = archive_read_data(archive_.get(), block_.data(), block_.size());
    check(count);
    return std::string_view(block_.data(), static_cast<std::size_t>(count));
  };
}

std::uint64_t ArchiveReader::input_position() const {
  return static_cast<std::uint64_t>(archive_filter_bytes(archive_.get(), -1));
}

}  // namespace gpusetup
