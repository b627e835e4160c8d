// The record of what a folder should hold, and the check that it does.
#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "archive/tree.h"
#include "base/text.h"

namespace gpusetup {

// Each folder of the store holds these two.
constexpr const char* tree_name = "tree";
constexpr const char* contents_name = "contents.json";

enum class IntegrityCheck {
  dates,  ///< Sizes and dates: instant, and enough to notice an ordinary edit.
  hashes,
};

using EachEntry = std::function<void(const std::string& path, const TreeEntry& entry)>;

[[nodiscard]] nlohmann::ordered_json entry_json(const std::string& path, const TreeEntry& entry);
[[nodiscard]] TreeEntry read_entry(const nlohmann::ordered_json& item);

void write_contents(const std::filesystem::path& file, const Contents& contents);
/// One at a time, in order of path. False if there is no such file.
bool read_entries(const std::filesystem::path& file, const EachEntry& visit);
[[nodiscard]] std::optional<Contents> load_contents(const std::filesystem::path& file);
/// Also nothing if the file is damaged.
[[nodiscard]] std::optional<Contents> try_load_contents(const std::filesystem::path& file);

[[nodiscard]] bool is_intact(const std::filesystem::path& path, const TreeEntry& entry,
                             IntegrityCheck integrity);
/// By its hash. A fault of the disk is thrown, since it does not show that the file has changed.
[[nodiscard]] bool has_content(const std::filesystem::path& path, const TreeEntry& entry);
/// The paths under `root` that are missing or changed.
[[nodiscard]] Strings find_damage(const std::filesystem::path& root, const Contents& contents,
                                  IntegrityCheck integrity);

}  // namespace gpusetup
