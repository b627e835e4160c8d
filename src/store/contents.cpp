#include "store/contents.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/json.h"
#include "base/parallel.h"

namespace gpusetup {

bool is_intact(const fs::path& path, const TreeEntry& entry, IntegrityCheck integrity) {
  if (entry.kind == TreeEntry::Kind::file && integrity == IntegrityCheck::dates) {
    return looks_untouched(path, entry);
  }
  try {
    return has_rights(path, entry) && has_content(path, entry);
  } catch (const fs::filesystem_error& error) {
    if (is_system_limit(error.code())) throw;
    return false;
  }
}

bool has_content(const fs::path& path, const TreeEntry& entry) {
  const fs::file_status status = fs::symlink_status(path);
  if (entry.kind == TreeEntry::Kind::folder) return fs::is_directory(status);
  if (entry.kind == TreeEntry::Kind::link) {
    return fs::is_symlink(status) && fs::read_symlink(path) == entry.target;
  }
  const bool is_readable = (status.permissions() & fs::perms::owner_read) != fs::perms::none;
  if (!fs::is_regular_file(status) || !is_readable) return false;
  return entry.crc64 ? crc64_of_file(path) == *entry.crc64 : hash_file(path).hex == entry.sha256;
}

Json entry_json(const std::string& path, const TreeEntry& entry) {
  Json item = {{"path", path}};
  if (entry.kind == TreeEntry::Kind::link) item["target"] = entry.target;
  if (entry.kind == TreeEntry::Kind::file) {
    item["sha256"] = entry.sha256;
    item["size"] = entry.size;
    if (entry.crc64) item["crc64"] = *entry.crc64;
    if (entry.executable) item["executable"] = true;
  }
  return item;
}

TreeEntry read_entry(const Json& item) {
  TreeEntry entry;
  if (item.contains("target")) {
    entry.kind = TreeEntry::Kind::link;
    entry.target = item.at("target");
  } else if (item.contains("sha256")) {
    entry.sha256 = item.at("sha256");
    entry.size = item.at("size");
    entry.crc64 = optional_field<std::uint64_t>(item, "crc64");
    entry.executable = item.value("executable", false);
  } else {
    entry.kind = TreeEntry::Kind::folder;
  }
  return entry;
}

void write_contents(const fs::path& file, const Contents& contents) {
  write_json_list(file, formats::contents, "entries", [&](const EachItem& add) {
    for (const auto& [path, entry] : contents) add(entry_json(path, entry));
  });
}

bool read_entries(const fs::path& file, const EachEntry& visit) {
  return load_json_list(file, formats::contents, "entries",
                        [&](const Json& item) { visit(item.at("path"), read_entry(item)); });
}

std::optional<Contents> load_contents(const fs::path& file) {
  Contents contents;
  const bool found = read_entries(file, [&](const std::string& path, const TreeEntry& entry) {
    contents.emplace_hint(contents.end(), path, entry);
  });
  return found ? std::optional(std::move(contents)) : std::nullopt;
}

std::optional<Contents> try_load_contents(const fs::path& file) {
  try {
    return load_contents(file);
  } catch (const Failure&) {
    return std::nullopt;
  }
}

Strings find_damage(const fs::path& root, const Contents& contents, IntegrityCheck integrity) {
  std::vector<const Contents::value_type*> entries;
  for (const auto& entry : contents) entries.push_back(&entry);
  Strings damaged(entries.size());
  parallel_for(entries.size(), processor_count(), [&](std::size_t index) {
    const auto& [path, entry] = *entries[index];
    if (!is_intact(root / path, entry, integrity)) damaged[index] = path;
  });
  std::erase(damaged, "");
  return damaged;
}

}  // namespace gpusetup
