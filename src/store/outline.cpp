#include "store/outline.h"

#include <algorithm>
#include <atomic>

#include "base/files.h"
#include "base/parallel.h"

namespace gpusetup {
namespace {

// After the first line, each entry is a path and what it is, both ended by a NUL.
constexpr std::string_view first_line = "gpusetup outline 2\n";
constexpr std::string_view first_line_of_format_1 =
    "gpusetup outline 1\n";  // This format does not mark executables.
constexpr std::string_view last_line = "end\n";
constexpr char folder_mark = '/';
constexpr char link_mark = '>';
constexpr char program_mark = '*';

std::string_view take_field(std::string_view& text) {
  const std::string_view field = text.substr(0, text.find('\0'));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

TreeEntry outlined_entry(std::string_view field) {
  if (field.starts_with(folder_mark)) return {.kind = TreeEntry::Kind::folder};
  if (field.starts_with(link_mark)) {
    return {.kind = TreeEntry::Kind::link, .target = std::string(field.substr(1))};
  }
  const bool executable = field.starts_with(program_mark);
  return {.size = parse_number(field.substr(executable ? 1 : 0)).value_or(UINT64_MAX),
          .executable = executable};
}

}  // namespace

std::string to_outline(const Contents& contents) {
  std::string text(first_line);
  for (const auto& [path, entry] : contents) {
    text += path + '\0';
    if (entry.executable) text += program_mark;
    if (entry.kind == TreeEntry::Kind::file) text += std::to_string(entry.size);
    if (entry.kind == TreeEntry::Kind::folder) text += folder_mark;
    if (entry.kind == TreeEntry::Kind::link) text += link_mark + entry.target;
    text += '\0';
  }
  return text.append(last_line);
}

bool matches_outline(const fs::path& root, const fs::path& outline_file) {
  const std::string text = try_read_file(outline_file).value_or("");
  if (!text.starts_with(first_line) && !text.starts_with(first_line_of_format_1)) return false;
  std::string_view rest = std::string_view(text).substr(first_line.size());
  std::vector<std::pair<std::string_view, std::string_view>> entries;
  while (!rest.empty() && rest != last_line) {
    const std::string_view path = take_field(rest);
    entries.emplace_back(path, take_field(rest));
  }
  std::atomic<bool> matches = !rest.empty();
  parallel_for(entries.size(), processor_count(), [&](std::size_t index) {
    const auto& [path, field] = entries[index];
    if (!is_intact(root / path, outlined_entry(field), IntegrityCheck::dates)) matches = false;
  });
  return matches;
}

}  // namespace gpusetup
