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

/// Adds the files and links of `copy` to `wanted`, replacing any entry for the same path.
void add_wanted_files(const Generation& generation, const Copy& copy, WantedFiles& wanted);

/// The files that gpusetup has put outside the home, and the originals that they replaced.
class ClaimedFiles {
 public:
  explicit ClaimedFiles(std::filesystem::path saved) : saved_(std::move(saved)) {}

  void load(const nlohmann::ordered_json& journal);
  void save(nlohmann::ordered_json& journal) const;

  /// Records what is about to be written, backs up what that would overwrite, and drops the claims
  /// whose originals have been restored. The journal must be saved before the changes are made.
  /// Nothing is restored yet in the `spared` places.
  [[nodiscard]] Changes plan(const WantedFiles& wanted, const Strings& spared, Findings& findings);
  [[nodiscard]] bool empty() const { return files_.empty(); }
  [[nodiscard]] bool are_in_place(const WantedFiles& wanted) const;

 private:
  // A "content" string is a file's SHA-256, "->" and a link's target, or empty for no file.
  struct Claim {
    std::string place;
    Scope scope = Scope::user;
    std::string original;
    Strings written;  ///< Contents that gpusetup wrote; several while a change is unconfirmed.
    std::uint64_t size = 0;
  };

  [[nodiscard]] std::string content_of(const std::string& path) const;
  [[nodiscard]] std::filesystem::path saved_copy(const std::string& path,
                                                 const std::string& content) const;
  void claim(const std::string& path, const WantedFile& file, Changes& changes, Findings& findings);
  void claim_folders_above(const std::string& path, const Copy& copy);
  /// Adds the change that restores the original. Returns true if no change is needed.
  bool release(const std::string& path, const Claim& claim, Changes& changes) const;
  void release_folders(const WantedFiles& wanted, Changes& changes);

  std::filesystem::path saved_;
  std::map<std::string, Claim, PathOrder> files_;
  std::map<std::string, Claim, PathOrder> folders_;  ///< Folders that gpusetup created.
};

}  // namespace gpusetup
