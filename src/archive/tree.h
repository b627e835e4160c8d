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
  bool executable = false;  ///< Also false in lists from releases that did not record it.
  /// Stands in for `sha256` in a large file of a wheel, since hashing those is a sixth of the work.
  std::optional<std::uint64_t> crc64;
};

/// What a folder should hold, by relative path with forward slashes.
using Contents = std::map<std::string, TreeEntry>;

/// Sets the fixed date that all of gpusetup's files have, so that an edit shows without hashing.
void mark_untouched(const std::filesystem::path& file);
/// Whether the file's owner may still read it, and run it if it is a program. Extra permissions are
/// accepted, because some file systems give every file all permissions.
[[nodiscard]] bool has_rights(const std::filesystem::path& file, const TreeEntry& entry);
/// Whether a file still has the date from `mark_untouched`, and the entry's size and permissions.
[[nodiscard]] bool looks_untouched(const std::filesystem::path& file, const TreeEntry& entry);

/// Fills a folder so that nothing can land outside it. Links are followed in memory and created
/// last, so no write ever passes through one. A later entry replaces an earlier one. On Windows,
/// where links need a privilege, each becomes the files that it leads to.
/// (libarchive's own writer is not thread-safe, and allows links that lead out.)
class TreeWriter {
 public:
  /// A Python package's files are writable, as pip makes them: programs copy their templates and
  /// their data with the mode, and on Windows pip cannot uninstall a read-only file.
  enum class Files { read_only, writable };
  explicit TreeWriter(std::filesystem::path root, Files files = Files::read_only);

  void add_file(const std::string& path, bool executable, const ByteSource& content);
  /// For an archive that gives the modes after the files.
  void make_executable(const std::string& path);
  /// Adds a hard link to `source`, or a copy where a hard link is not possible.
  void add_shared_file(const std::string& path, const std::filesystem::path& source,
                       const TreeEntry& entry);
  void add_hard_link(const std::string& path, const std::string& earlier_path);
  void add_folder(const std::string& path);
  void add_link(const std::string& path, const std::string& target);
  void remove_folder(const std::string& path);

  /// Throws before anything is written if a file of this size would exceed the tree's size limit.
  void expect_bytes(std::uint64_t bytes) const;

  [[nodiscard]] bool holds(const std::string& path) const { return contents_.contains(path); }
  [[nodiscard]] Contents finish();

 private:
  /// The path with the links in it followed; nothing if it leads out of the root.
  [[nodiscard]] std::optional<std::string> follow(const std::string& path) const;
  void count_entry(const std::string& path);
  void set_mode(const std::string& place, bool executable) const;
  /// The spelling of an earlier entry that differs only in case, if this system ignores case.
  [[nodiscard]] std::string spelling_of(const std::string& place) const;
  void make_folder(const std::string& place);
  void replace_links_with_files();
  /// Returns a new entry's path, after creating its folder and removing any file in its way.
  [[nodiscard]] std::string make_room(const std::string& path);

  std::filesystem::path root_;
  Files files_;
  Contents contents_;
  std::set<std::string> made_folders_;
  std::map<std::string, std::string> spellings_;  ///< By lower-case path; empty on Linux.
  std::uint64_t entries_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace gpusetup
