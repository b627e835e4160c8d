#include "archive/pack.h"

#include <archive.h>
#include <archive_entry.h>

#include <memory>
#include <utility>

#include "base/files.h"

namespace gpusetup {

void pack(const fs::path& folder, const std::vector<PackedFile>& files, const fs::path& archive) {
  const auto check = [&](la_ssize_t result) {
    if (result >= 0) return;
    throw fs::filesystem_error("cannot write", archive, std::make_error_code(std::errc::io_error));
  };
  OutputFile output(archive);
  // libarchive is C, so its callback must not throw. It only collects the bytes.
  std::string pending;
  const auto collect = [](struct archive* /*writer*/, void* target, const void* bytes,
                          std::size_t size) {
    static_cast<std::string*>(target)->append(static_cast<const char*>(bytes), size);
    return static_cast<la_ssize_t>(size);
  };
  const std::unique_ptr<struct archive, int (*)(struct archive*)> writer(archive_write_new(),
                                                                         archive_write_free);
  check(archive_write_set_format_gnutar(writer.get()));
  check(archive_write_open(writer.get(), &pending, nullptr, collect, nullptr));
  for (const PackedFile& file : files) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_set_pathname(entry.get(), ("source/" + file.path).c_str());
    archive_entry_set_filetype(entry.get(), file.is_link ? AE_IFLNK : AE_IFREG);
    archive_entry_set_perm(entry.get(), file.is_executable ? 0755 : 0644);
    if (file.is_link) {
      archive_entry_set_symlink(entry.get(), read_file(folder / file.path).c_str());
      check(archive_write_header(writer.get(), entry.get()));
      continue;
    }
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(fs::file_size(folder / file.path)));
    check(archive_write_header(writer.get(), entry.get()));
    read_blocks(folder / file.path, [&](std::string_view block) {
      check(archive_write_data(writer.get(), block.data(), block.size()));
      output.write(std::exchange(pending, ""));
    });
  }
  check(archive_write_close(writer.get()));
  output.write(pending);
  output.close();
}

}  // namespace gpusetup
