#pragma once

#include <nlohmann/json_fwd.hpp>

#include <filesystem>
#include <map>

#include "archive/tree.h"
#include "base/finding.h"
#include "claims/change.h"
#include "store/stacks.h"

namespace gpusetup {

/// On Windows, spellings that differ only in case are one path.
struct PathOrder {
  bool operator()(const std::string& left, const std::string& right) const;
};

struct WantedFile {
  Copy copy;
  std::filesystem::path source;
  TreeEntry entry;
};
using WantedFiles = std::map<std::string, WantedFile, PathOrder>;

/// Adds the files and links of a generation's copy, over any that are wanted in their place.
void add_wanted_files(const Generation& generation, const Copy& copy, WantedFiles& wanted);

/// The files that gpusetup has put outside the home, and what was in their place.
class ClaimedFiles {
 public:
  explicit ClaimedFiles(std::filesystem::path saved) : saved_(std::move(saved)) {}

  void load(const nlohmann::ordered_json& journal);
  void save(nlohmann::ordered_json& journal) const;

  /// Notes what is about to be written, saves what that would overwrite, and forgets what has been
  /// given back. The journal must be saved before the changes are made. Nothing is given back yet
  /// in the `spared` places.
  [[nodiscard]] Changes plan(const WantedFiles& wanted, const Strings& spared, Findings& findings);
  [[nodiscard]] bool empty() const { return files_.empty(); }
  [[nodiscard]] bool are_in_place(const WantedFiles& wanted) const;

 private:
  // A file's content is its SHA-256, "->" and a link's target, or empty if there is no file.
  struct Claim {
    std::string place;
    Scope scope = Scope::user;
    std::string original;
    Strings written;  ///< More than one while a change may or may not have been made.
    std::uint64_t size = 0;
  };

  [[nodiscard]] std::string content_of(const std::string& path) const;
  [[nodiscard]] std::filesystem::path saved_copy(const std::string& path,
                                                 const std::string& content) const;
  void claim(const std::string& path, const WantedFile& file, Changes& changes, Findings& findings);
  void claim_folders_above(const std::string& path, const Copy& copy);
  /// Returns whether there is nothing left to give back.
  bool release(const std::string& path, const Claim& claim, Changes& changes) const;
  void release_folders(const WantedFiles& wanted, Changes& changes);

  std::filesystem::path saved_;
  std::map<std::string, Claim, PathOrder> files_;
  std::map<std::string, Claim, PathOrder> folders_;  ///< Those that gpusetup created.
};

}  // namespace gpusetup
