#include <archive.h>
#include <archive_entry.h>
#include <random>

#include "archive/zip_stream.h"
#include "support/helpers.h"

namespace gpusetup {

namespace {

using Members = std::map<std::string, std::string>;

/// libarchive writes each member's sizes after it, which is the form that is hardest to stream.
std::string deflated_zip(const Members& members) {
  std::string bytes(std::size_t{4} << 20, '\0');
  std::size_t used = 0;
  archive* writer = archive_write_new();
  archive_write_set_format_zip(writer);
  archive_write_set_bytes_in_last_block(writer, 1);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &used);
  for (const auto& [path, content] : members) {
    archive_entry* header = archive_entry_new();
    archive_entry_set_pathname(header, path.c_str());
    archive_entry_set_mode(header, path.ends_with('7') ? AE_IFREG | 0755 : AE_IFREG | 0644);
    archive_entry_set_size(header, static_cast<la_int64_t>(content.size()));
    archive_write_header(writer, header);
    archive_write_data(writer, content.data(), content.size());
    archive_entry_free(header);
  }
  archive_write_free(writer);
  return bytes.substr(0, used);
}

Members random_members(std::mt19937& random) {
  Members members = {{"empty", ""}, {"zeros", std::string(600'000, '\0')}};
  for (int number = 0; number < 30; ++number) {
    std::string content(random() % 3000, '\0');
    const auto letters = 1 + random() % 256;
    for (char& letter : content) letter = static_cast<char>(random() % letters);
    members["file" + std::to_string(number)] = content;
  }
  return members;
}

/// The members, with a star before the content of each program.
Members read_in_blocks(std::string_view bytes, const std::function<std::size_t()>& block_size) {
  ZipStream zip([&] {
    const std::string_view block = bytes.substr(0, block_size());
    bytes.remove_prefix(block.size());
    return block;
  });
  Members members;
  std::map<std::uint64_t, std::string> paths;
  while (const auto path = zip.next()) {
    paths[zip.member_offset()] = *path;
    std::string& content = members[*path];
    for (std::string_view block; !(block = zip.read()).empty();) content += block;
  }
  while (const auto entry = zip.next_in_index()) {
    EXPECT_EQ(paths[entry->offset], entry->path);
    if (entry->executable) members[entry->path].insert(0, "*");
  }
  return members;
}

TEST(ZipStream, GivesTheSameMembersHoweverTheBytesArrive) {
  for (unsigned seed = 1; seed <= 12; ++seed) {
    std::mt19937 random(seed);
    Members members = random_members(random);
    const std::string bytes = deflated_zip(members);
    for (auto& [path, content] : members) {
      if (path.ends_with('7')) content.insert(0, "*");
    }
    const auto block_size = [&] { return 1 + random() % (std::size_t{1} << (seed - 1)); };

    EXPECT_TRUE(read_in_blocks(bytes, block_size) == members) << "seed " << seed;
  }
}

TEST(ZipStream, RefusesAFileThatIsCutShort) {
  const std::string bytes = deflated_zip({{"a", std::string(500, 'a')}, {"b", "b"}});
  for (std::size_t size = 0; size < bytes.rfind("PK\5\6"); ++size) {
    EXPECT_THROW(read_in_blocks(std::string_view(bytes).substr(0, size), [] { return 64U; }),
                 BadArchive);
  }
}

}  // namespace

}  // namespace gpusetup
