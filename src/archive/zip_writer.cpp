#include "archive/zip_writer.h"

#include <archive.h>
#include <archive_entry.h>
#include <memory>
#include <new>

#include "archive/errors.h"

namespace gpusetup {

std::string zip_of(const std::string& name, const std::string& content) {
  constexpr std::size_t room_for_headers = 1024;
  std::string bytes(2 * name.size() + content.size() + room_for_headers, '\0');
  std::size_t used = 0;
  const std::unique_ptr<archive, int (*)(archive*)> zip(archive_write_new(), archive_write_free);
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  if (!zip || !entry) throw std::bad_alloc();
  archive_entry_set_pathname(entry.get(), name.c_str());
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  archive_entry_set_size(entry.get(), static_cast<la_int64_t>(content.size()));
  if (archive_write_set_format_zip(zip.get()) < 0 ||
      archive_write_zip_set_compression_store(zip.get()) < 0 ||
      archive_write_set_bytes_in_last_block(zip.get(), 1) < 0 ||
      archive_write_open_memory(zip.get(), bytes.data(), bytes.size(), &used) < 0 ||
      archive_write_header(zip.get(), entry.get()) < 0 ||
      archive_write_data(zip.get(), content.data(), content.size()) < 0 ||
      archive_write_close(zip.get()) < 0) {
    throw BadArchive("cannot write a zip file of `" + name + "`");
  }
  bytes.resize(used);
  return bytes;
}

}  // namespace gpusetup
