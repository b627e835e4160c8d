#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "archive/reader.h"

namespace gpusetup {

struct TreeEntry {
  enum class Kind { file, folder, link };
  Kind kind = Kind::file;
  std::string sha256;
  std::uint64_t size = 0;
  std::string target;       ///< Of a link.
  bool executable = false;  ///< False too in the lists of releases that did not note it.
};

/// What a folder should hold, by relative path with forward slashes.
using Contents = std::map<std::string, TreeEntry>;

/// Gives a file the one date that all of gpusetup's have, so that an edit shows without hashing.
void mark_untouched(const std::filesystem::path& file);
/// Whether its owner may still read it, and run it if it is a program. Further rights do no harm,
/// and some disks give every file all of them.
[[nodiscard]] bool has_rights(const std::filesystem::path& file, const TreeEntry& entry);
/// Whether a file still has that date, its size and its rights.
[[nodiscard]] bool looks_untouched(const std::filesystem::path& file, const TreeEntry& entry);

/// Fills a folder so that nothing can land outside it. Links are followed in memory and created
/// last, so no write ever passes through one. A later entry replaces an earlier one. On Windows,
/// where links need a privilege, each becomes the files that it leads to.
/// (libarchive's own writer is not thread-safe, and allows links that lead out.)
class TreeWriter {
 public:
  explicit TreeWriter(std::filesystem::path root);

  /// Writes a read-only file.
  void add_file(const std::string& path, bool executable, const ByteSource& content);
  /// Shares the data of a file elsewhere: a hard link, or a copy where there can be none.
  void add_shared_file(const std::string& path, const std::filesystem::path& source,
                       const TreeEntry& entry);
  void add_hard_link(const std::string& path, const std::string& earlier_path);
  void add_folder(const std::string& path);
  void add_link(const std::string& path, const std::string& target);
  void remove_folder(const std::string& path);

  /// Refuses now a file of this size that would pass the limit while it is written.
  void expect_bytes(std::uint64_t bytes) const;

  [[nodiscard]] bool holds(const std::string& path) const { return contents_.contains(path); }
  [[nodiscard]] Contents finish();

 private:
  /// The path with the links in it followed; nothing if it leads out of the root.
  [[nodiscard]] std::optional<std::string> follow(const std::string& path) const;
  void count_entry(const std::string& path);
  /// That of an earlier entry which this system takes for the same.
  [[nodiscard]] std::string spelling_of(const std::string& place) const;
  void make_folder(const std::string& place);
  void replace_links_with_files();
  /// Where a new entry goes, with its folder made and anything in its way removed.
  [[nodiscard]] std::string make_room(const std::string& path);

  std::filesystem::path root_;
  Contents contents_;
  std::set<std::string> made_folders_;
  std::map<std::string, std::string> spellings_;  ///< By lower case; not on Linux.
  std::uint64_t entries_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace gpusetup
