#include "claims/claimed_files.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/collections.h"
#include "base/digest.h"
#include "base/files.h"
#include "base/json.h"
#include "store/contents.h"

namespace gpusetup {
namespace {

using Kind = Change::Kind;

constexpr std::string_view link_mark = "->";
/// The "content" of a folder. No file ever replaces a folder: the attempt fails, and says why.
constexpr const char* folder_mark = "folder";

std::string content_wanted(const TreeEntry& entry) {
  return entry.kind == TreeEntry::Kind::link ? std::string(link_mark) + entry.target : entry.sha256;
}

}  // namespace

bool PathOrder::operator()(const std::string& left, const std::string& right) const {
  return platform::is_windows() ? lower(left) < lower(right) : left < right;
}

void add_wanted_files(const Generation& generation, const Copy& copy, WantedFiles& wanted) {
  const std::string folder = copy.from + "/";
  for (const auto& [path, entry] : load_contents(generation.contents_file()).value_or(Contents())) {
    if (!path.starts_with(folder) || entry.kind == TreeEntry::Kind::folder) continue;
    const fs::path target = fs::path(copy.to) / path.substr(folder.size());
    wanted[fs::path(target).make_preferred().string()] = {copy, generation.root / path, entry};
  }
}

void ClaimedFiles::load(const Json& journal) {
  for (const auto& [key, claims] : {std::pair("files", &files_), {"folders", &folders_}}) {
    for (const Json& item : journal.value(key, Json::array())) {
      (*claims)[item.at("path")] = {.place = item.at("place"),
                                    .scope = scope_named(item.at("scope")),
                                    .original = item.at("original"),
                                    .written = item.at("written").get<Strings>(),
                                    .size = item.at("size")};
    }
  }
}

void ClaimedFiles::save(Json& journal) const {
  for (const auto& [key, claims] : {std::pair("files", &files_), {"folders", &folders_}}) {
    for (const auto& [path, claim] : *claims) {
      journal[key].push_back({{"path", path},
                              {"place", claim.place},
                              {"scope", to_string(claim.scope)},
                              {"original", claim.original},
                              {"written", claim.written},
                              {"size", claim.size}});
    }
  }
}

std::string ClaimedFiles::content_of(const std::string& path) const {
  const auto claim = files_.find(path);
  if (claim != files_.end() && claim->second.written.size() == 1 &&
      looks_untouched(path, {.size = claim->second.size})) {
    return claim->second.written.front();
  }
  std::error_code unknown;
  const fs::file_status status = fs::symlink_status(path, unknown);
  // An unreadable file must not count as absent: it would lose its claim, or get no backup.
  if (!fs::status_known(status)) throw fs::filesystem_error("cannot read", path, unknown);
  if (fs::is_symlink(status)) return std::string(link_mark) + fs::read_symlink(path).string();
  if (fs::is_regular_file(status)) return hash_file(path).hex;
  return fs::exists(status) ? folder_mark : "";
}

fs::path ClaimedFiles::saved_copy(const std::string& path, const std::string& content) const {
  return saved_ / (content.substr(0, 16) + "-" + fs::path(path).filename().string());
}

bool ClaimedFiles::are_in_place(const WantedFiles& wanted) const {
  return std::ranges::all_of(wanted, [&](const auto& file) {
    return content_of(file.first) == content_wanted(file.second.entry) &&
           has_rights(file.first, file.second.entry);
  });
}

void ClaimedFiles::claim_folders_above(const std::string& path, const Copy& copy) {
  for (fs::path folder = fs::path(path).parent_path();
       folder.has_relative_path() && !fs::exists(folder); folder = folder.parent_path()) {
    folders_[folder.string()] = {.place = copy.to, .scope = copy.scope};
  }
}

void ClaimedFiles::claim(const std::string& path, const WantedFile& file, Changes& changes,
                         Findings& findings) {
  const std::string present = content_of(path);
  const std::string content = content_wanted(file.entry);
  const bool is_new = !files_.contains(path);
  if (present == content && has_rights(path, file.entry)) {
    // A file that was right before any claim is not gpusetup's, and so will never be removed.
    if (!is_new) files_.at(path).written = {content};
    return;
  }
  Claim& claim = files_[path];
  const bool is_foreign_file = Digest::parse(present) && !contains(claim.written, present);
  if (is_foreign_file) {
    const fs::path copy = saved_copy(path, present);
    copy_writable(path, copy);
    platform::sync_file(copy);
    if (!is_new && present != claim.original) {
      findings.push_back({.code = "file-saved",
                          .severity = Severity::warning,
                          .summary = fmt::format("`{}` was not as gpusetup wrote it", path),
                          .remedy = fmt::format("the file as it was is in `{}`", copy.string())});
    }
  }
  if (is_new) claim.original = present;
  claim.place = file.copy.to;
  claim.scope = file.copy.scope;
  claim.size = file.entry.size;
  add_once(claim.written, content);
  claim_folders_above(path, file.copy);
  const bool is_link = file.entry.kind == TreeEntry::Kind::link;
  changes.push_back({is_link ? Kind::put_link : Kind::put_file, claim.place, claim.scope, path,
                     is_link ? file.entry.target : file.source.string()});
}

bool ClaimedFiles::release(const std::string& path, const Claim& claim, Changes& changes) const {
  const std::string present = content_of(path);
  // A file that someone else has put there since is left alone, and so is a deleted folder.
  const bool is_ours =
      present.empty() ? fs::exists(fs::path(path).parent_path()) : contains(claim.written, present);
  if (!is_ours || present == claim.original) return true;
  Change change{Kind::remove_file, claim.place, claim.scope, path};
  if (claim.original.starts_with(link_mark)) {
    change.kind = Kind::put_link;
    change.source = claim.original.substr(link_mark.size());
  } else if (Digest::parse(claim.original)) {
    change.kind = Kind::restore_file;
    change.source = saved_copy(path, claim.original).string();
  } else if (present.empty()) {
    return true;
  }
  changes.push_back(change);
  return false;
}

void ClaimedFiles::release_folders(const WantedFiles& wanted, Changes& changes) {
  Changes removals;
  std::erase_if(folders_, [&](const auto& folder) {
    const std::string& path = folder.first;
    const std::string inside = (fs::path(path) / "").string();
    const auto next = wanted.lower_bound(inside);
    if (next != wanted.end() && lower(next->first).starts_with(lower(inside))) return false;
    if (!fs::exists(path)) return true;
    removals.push_back({Kind::remove_empty_folder, folder.second.place, folder.second.scope, path});
    return false;
  });
  changes.insert(changes.end(), removals.rbegin(), removals.rend());  // The deepest first.
}

Changes ClaimedFiles::plan(const WantedFiles& wanted, const Strings& spared, Findings& findings) {
  Changes changes;
  std::erase_if(files_, [&](const auto& file) {
    return !wanted.contains(file.first) && !contains(spared, file.second.place) &&
           release(file.first, file.second, changes);
  });
  release_folders(wanted, changes);
  for (const auto& [path, file] : wanted) claim(path, file, changes, findings);
  return changes;
}

}  // namespace gpusetup
