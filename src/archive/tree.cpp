#include "archive/tree.h"

#include <fmt/core.h>

#include <chrono>

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "platform.h"

namespace gpusetup {
namespace {

// These limits are several times what the largest real toolkit needs.
constexpr std::uint64_t max_bytes = std::uint64_t{64} << 30;
constexpr std::uint64_t max_entries = 500'000;
constexpr std::size_t max_name_bytes = 255;
constexpr int max_link_hops = 40;

constexpr std::chrono::sys_days fixed_date = std::chrono::year(2000) / std::chrono::January / 1;

/// Pushes the parts of a path in reverse, so that its first part is popped first.
void push_parts(const std::string& path, Strings& pending) {
  Strings parts;
  for (const fs::path& part : fs::path(path)) {
    if (!part.empty() && part != ".") parts.push_back(part.string());
  }
  pending.insert(pending.end(), parts.rbegin(), parts.rend());
}

[[noreturn]] void refuse_collision(const std::string& path) {
  throw BadArchive(fmt::format("`{}` is both a folder and a file", path));
}

[[noreturn]] void refuse_escape(const std::string& path) {
  throw UnsafeArchive(fmt::format("`{}` leads outside its folder", path));
}

bool has_rights(const platform::FileFacts& facts, const TreeEntry& entry) {
  return facts.is_readable && (facts.is_executable || !entry.executable);
}

}  // namespace

bool has_rights(const fs::path& file, const TreeEntry& entry) {
  const auto facts = platform::file_facts(file);
  return entry.kind != TreeEntry::Kind::file || (facts && has_rights(*facts, entry));
}

void mark_untouched(const fs::path& file) { platform::set_modified(file, fixed_date); }

bool looks_untouched(const fs::path& file, const TreeEntry& entry) {
  const auto facts = platform::file_facts(file);
  return facts && facts->size == entry.size && facts->modified == fixed_date &&
         has_rights(*facts, entry);
}

TreeWriter::TreeWriter(fs::path root, Files files) : root_(std::move(root)), files_(files) {
  fs::create_directories(root_);
}

std::optional<std::string> TreeWriter::follow(const std::string& path) const {
  if (fs::path(path).has_root_path()) return std::nullopt;
  Strings pending;
  push_parts(path, pending);
  Strings reached;
  for (int hops = 0; !pending.empty();) {
    std::string part = std::move(pending.back());
    pending.pop_back();
    if (part == "..") {
      if (reached.empty()) return std::nullopt;
      reached.pop_back();
      continue;
    }
    reached.push_back(std::move(part));
    const auto entry = contents_.find(spelling_of(join(reached, "/")));
    if (entry == contents_.end() || entry->second.kind != TreeEntry::Kind::link) continue;
    if (++hops > max_link_hops || fs::path(entry->second.target).has_root_path()) {
      return std::nullopt;
    }
    reached.pop_back();
    push_parts(entry->second.target, pending);
  }
  return join(reached, "/");
}

void TreeWriter::expect_bytes(std::uint64_t bytes) const {
  if (bytes > max_bytes - bytes_) throw UnsafeArchive("it unpacks to more than 64 GiB");
}

void TreeWriter::count_entry(const std::string& path) {
  if (++entries_ > max_entries) throw UnsafeArchive("it has more than 500,000 members");
  Strings names;
  push_parts(path, names);
  for (const std::string& name : names) {
    if (platform::is_windows() && name != ".." && is_special_on_windows(name)) {
      throw UnsafeArchive(fmt::format("`{}` is no plain file's name on Windows", path));
    }
    if (name.size() > max_name_bytes && !platform::is_windows()) {
      throw BadArchive(fmt::format("a name in `{}` is longer than 255 bytes", path));
    }
  }
}

std::string TreeWriter::spelling_of(const std::string& place) const {
  const auto earlier = spellings_.find(lower(place));
  return earlier == spellings_.end() ? place : earlier->second;
}

void TreeWriter::make_folder(const std::string& place) {
  if (!made_folders_.insert(place).second) return;
  for (fs::path above = place; !above.empty(); above = above.parent_path()) {
    const auto entry = contents_.find(spelling_of(above.generic_string()));
    if (entry != contents_.end() && entry->second.kind == TreeEntry::Kind::file) {
      refuse_collision(entry->first);
    }
  }
  fs::create_directories(root_ / place);
}

std::string TreeWriter::make_room(const std::string& path) {
  count_entry(path);
  const auto folder = follow(fs::path(path).parent_path().generic_string());
  const std::string name = fs::path(path).filename().string();
  if (!folder || name.empty() || name == "." || name == "..") refuse_escape(path);
  make_folder(*folder);

  std::string place = folder->empty() ? name : *folder + "/" + name;
  if (fs::is_directory(fs::symlink_status(root_ / place))) refuse_collision(path);
  if (platform::os() != Os::linux) {
    contents_.erase(spelling_of(place));
    spellings_[lower(place)] = place;
  }
  platform::remove_tree(root_ / place);
  return place;
}

void TreeWriter::set_mode(const std::string& place, bool executable) const {
  const auto mode = static_cast<fs::perms>(executable ? 0555 : 0444);
  fs::permissions(root_ / place, files_ == Files::writable ? mode | fs::perms::owner_write : mode);
}

void TreeWriter::make_executable(const std::string& path) {
  const auto entry = contents_.find(spelling_of(path));
  if (entry == contents_.end() || entry->second.kind != TreeEntry::Kind::file) return;
  entry->second.executable = true;
  set_mode(entry->first, true);
}

void TreeWriter::add_file(const std::string& path, bool executable, const ByteSource& content) {
  const std::string place = make_room(path);
  const fs::path file = root_ / place;
  TreeEntry entry{.executable = executable};
  const std::uint64_t most_hashed = files_ == Files::writable ? std::uint64_t{1} << 20 : UINT64_MAX;
  Hasher hasher;
  std::uint64_t crc = 0;
  // Most of a wheel's gigabytes are machine code for other cards. A toolkit is hashed again soon.
  OutputFile output(
      file, files_ == Files::writable ? OutputFile::Mode::uncached : OutputFile::Mode::replace);
  for (std::string_view block = content(); !block.empty(); block = content()) {
    expect_bytes(block.size());
    bytes_ += block.size();
    entry.size += block.size();
    if (entry.size <= most_hashed) hasher.add(block);
    if (files_ == Files::writable) crc = crc64_of(block, crc);
    output.write(block);
  }
  output.close();
  mark_untouched(file);
  set_mode(place, executable);
  if (entry.size <= most_hashed) {
    entry.sha256 = hasher.finish().hex;
  } else {
    entry.crc64 = crc;
  }
  contents_[place] = entry;
}

void TreeWriter::add_shared_file(const std::string& path, const fs::path& source,
                                 const TreeEntry& entry) {
  const std::string place = make_room(path);
  link_or_copy(source, root_ / place);
  contents_[place] = entry;
}

void TreeWriter::add_hard_link(const std::string& path, const std::string& earlier_path) {
  const auto source = follow(earlier_path);
  if (!source) refuse_escape(earlier_path);
  const auto earlier = contents_.find(*source);
  if (earlier == contents_.end() || earlier->second.kind != TreeEntry::Kind::file) {
    throw BadArchive(fmt::format("`{}` is a link to `{}`, which it lacks", path, earlier_path));
  }
  if (follow(path) != source) add_shared_file(path, root_ / *source, earlier->second);
}

void TreeWriter::add_folder(const std::string& path) {
  count_entry(path);
  const auto place = follow(path);
  if (!place) refuse_escape(path);
  if (place->empty()) return;
  make_folder(*place);
  contents_[*place] = {.kind = TreeEntry::Kind::folder};
}

void TreeWriter::add_link(const std::string& path, const std::string& target) {
  if (target.empty()) throw BadArchive(fmt::format("`{}` is a link to nothing", path));
  contents_[make_room(path)] = {.kind = TreeEntry::Kind::link, .target = target};
}

void TreeWriter::remove_folder(const std::string& path) {
  platform::remove_tree(root_ / path);
  made_folders_.clear();
  std::erase_if(contents_, [&](const auto& entry) { return is_within(entry.first, path); });
}

void TreeWriter::replace_links_with_files() {
  std::map<std::string, std::string> targets;
  for (const auto& [path, entry] : contents_) {
    if (entry.kind == TreeEntry::Kind::link) targets[path] = follow(path).value_or("");
  }
  for (const auto& [link, target] : targets) contents_.erase(link);
  // Links to files go first, so that a linked folder is complete by the time it is duplicated.
  for (const auto& [link, target] : targets) {
    if (holds(target) && contents_.at(target).kind == TreeEntry::Kind::file) {
      add_hard_link(link, target);
    }
  }
  for (const auto& [link, target] : targets) {
    const std::string folder = target + "/";
    Strings files;
    for (auto entry = contents_.lower_bound(folder);
         entry != contents_.end() && entry->first.starts_with(folder); ++entry) {
      if (entry->second.kind == TreeEntry::Kind::file) files.push_back(entry->first);
    }
    for (const std::string& file : files) add_hard_link(link + file.substr(target.size()), file);
  }
}

Contents TreeWriter::finish() {
  for (const auto& [path, entry] : contents_) {
    if (entry.kind == TreeEntry::Kind::link && !follow(path)) refuse_escape(path);
  }
  if (platform::is_windows()) replace_links_with_files();
  for (const auto& [path, entry] : contents_) {
    if (entry.kind == TreeEntry::Kind::link) fs::create_symlink(entry.target, root_ / path);
  }
  return std::move(contents_);
}

}  // namespace gpusetup
