#include "store/relocate.h"

#include <algorithm>
#include <cstring>
#include <functional>

#include "base/collections.h"
#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "platform.h"

namespace gpusetup {

namespace {

constexpr std::size_t placeholder_length = 255;
constexpr std::size_t longest_string = std::size_t{64} << 10;
constexpr std::uint64_t largest_text = std::uint64_t{16} << 20;

/// On Windows a path is written with either slash, and in JSON with each backslash doubled.
Strings spellings_of(const fs::path& prefix) {
  if (!platform::is_windows()) return {prefix.string()};
  const std::string native = fs::path(prefix).make_preferred().string();
  return {native, prefix.generic_string(), replace_all(native, "\\", "\\\\")};
}

/// The C string at `offset`, and the number of NULs that follow it.
std::pair<std::string, std::size_t> string_at(const fs::path& file, std::uint64_t offset) {
  InputFile input(file);
  input.seek(static_cast<std::int64_t>(offset), SEEK_SET);
  std::string bytes;
  for (std::string_view block; bytes.size() < longest_string && !(block = input.read()).empty();) {
    bytes += block;
  }
  const std::size_t end = std::min(bytes.find('\0'), bytes.size());
  return {bytes.substr(0, end), std::min(bytes.find_first_not_of('\0', end), bytes.size()) - end};
}

/// Keeps the first offset of each string. False unless all have the room that conda leaves.
bool reduce_to_strings(const fs::path& file, const std::string& prefix,
                       std::vector<std::uint64_t>& offsets) {
  std::vector<std::uint64_t> starts;
  std::uint64_t end = 0;
  for (const std::uint64_t offset : offsets) {
    if (offset < end) continue;
    const auto [text, zeros] = string_at(file, offset);
    if (replace_all(text, prefix, std::string(placeholder_length, '_')).size() >=
        text.size() + zeros) {
      return false;
    }
    starts.push_back(offset);
    end = offset + text.size();
  }
  offsets = starts;
  return true;
}

}  // namespace

bool fits_in_programs(const fs::path& prefix) {
  return prefix.string().size() <= placeholder_length;
}

std::optional<ScannedFile> scan_for_prefix(const fs::path& file, const fs::path& prefix) {
  const Strings spellings = spellings_of(prefix);
  Hasher hasher;
  bool is_binary = false;
  std::vector<std::uint64_t> offsets;
  std::string window;  // A block, after as much of the one before as could start a match.
  std::uint64_t size = 0;
  read_blocks(file, [&](std::string_view block) {
    hasher.add(block);
    is_binary = is_binary || block.find('\0') != std::string_view::npos;
    window.erase(0, window.size() - std::min(window.size(), spellings.back().size()));
    window += block;
    size += block.size();
    for (const std::string& spelling : spellings) {
      for (std::size_t at = 0; (at = window.find(spelling, at)) != std::string::npos; ++at) {
        offsets.push_back(size - window.size() + at);
      }
    }
  });

  ScannedFile scanned{.sha256 = hasher.finish().hex, .names_prefix = !offsets.empty()};
  if (!scanned.names_prefix) return scanned;
  if (!is_binary) return size <= largest_text ? std::optional(scanned) : std::nullopt;
  // conda changes no program on Windows, and on macOS it must sign each one again.
  if (platform::os() != Os::linux || !reduce_to_strings(file, prefix.string(), offsets)) {
    return std::nullopt;
  }
  scanned.strings = offsets;
  return scanned;
}

std::string Relocation::of_text(const std::string& text) const {
  const Strings old_spellings = spellings_of(old_prefix);
  const Strings new_spellings = spellings_of(new_prefix);
  std::string result = text;
  for (std::size_t index = 0; index < old_spellings.size(); ++index) {
    result = replace_all(std::move(result), old_spellings[index], new_spellings[index]);
  }
  return result;
}

void Relocation::copy(const fs::path& from, const fs::path& to,
                      const std::vector<std::uint64_t>& strings) const {
  OutputFile output(to);
  if (strings.empty()) {
    output.write(of_text(read_file(from)));
  } else {
    InputFile input(from);
    std::uint64_t position = 0;
    const auto copy_up_to = [&](std::uint64_t end) {
      for (std::string_view block;
           position < end && !(block = input.read(end - position)).empty();) {
        output.write(block);
        position += block.size();
      }
    };
    for (const std::uint64_t offset : strings) {
      copy_up_to(offset);
      const std::string old_text = string_at(from, offset).first;
      std::string text = of_text(old_text);
      text.resize(std::max(text.size(), old_text.size()), '\0');
      output.write(text);
      position += text.size();
      input.seek(static_cast<std::int64_t>(position), SEEK_SET);
    }
    copy_up_to(UINT64_MAX);
  }
  output.close();
}

}  // namespace gpusetup
