#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <limits>
#include <numeric>
#include <utility>

#include "base/collections.h"

namespace gpusetup {
namespace {

/// Edits needed to turn one text into the other, a swap of neighbours counting as one.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> before_last(to.size() + 1);
  std::vector<std::size_t> last(to.size() + 1);
  std::iota(last.begin(), last.end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    std::vector<std::size_t> row(to.size() + 1, i);
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t substitution = from[i - 1] == to[j - 1] ? 0 : 1;
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + substitution});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], before_last[j - 2] + 1);
      }
    }
    before_last = std::exchange(last, std::move(row));
  }
  return last.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

std::string upper(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return result;
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char letter) { return letter < 0x80; });
}

bool is_utf8(const std::string& text) {
  try {
    return is_ascii(text) || !to_utf16(text).empty();
  } catch (const std::filesystem::filesystem_error&) {
    return false;
  }
}

bool is_special_on_windows(const std::string& name) {
  std::string stem = lower(trim(name.substr(0, name.find('.'))));
  for (const std::string_view digit :
       {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "¹", "²", "³"}) {
    if (stem.size() > 3 && stem.substr(3) == digit) stem.replace(3, digit.size(), "#");
  }
  // A colon names a drive or a stream, and dots and spaces at the end are dropped.
  return name.find_first_of("<>:\"|?*") != std::string::npos || name.ends_with('.') ||
         name.ends_with(' ') ||
         contains(Strings{"con", "prn", "aux", "nul", "com#", "lpt#", "conin$", "conout$"}, stem);
}

std::u16string to_utf16(const std::string& text) {
  return std::filesystem::path(std::u8string(text.begin(), text.end())).u16string();
}

std::optional<std::string> without_byte_order_mark(const std::string& bytes) {
  if (bytes.starts_with("\xef\xbb\xbf")) return bytes.substr(3);
  const bool is_big_endian = bytes.starts_with("\xfe\xff");
  if (!is_big_endian && !bytes.starts_with("\xff\xfe")) return bytes;
  std::u16string units;
  for (std::size_t at = 2; at + 1 < bytes.size(); at += 2) {
    const std::string unit = {bytes[at + (is_big_endian ? 1 : 0)],
                              bytes[at + (is_big_endian ? 0 : 1)]};
    units += static_cast<char16_t>(little_endian(unit));
  }
  try {
    const std::u8string text = std::filesystem::path(units).u8string();
    return std::string(text.begin(), text.end());
  } catch (const std::filesystem::filesystem_error&) {
    return std::nullopt;
  }
}

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos;
       at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

Strings split(std::string_view text, std::string_view separators) {
  Strings pieces;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(separators), text.size());
    if (const std::string_view piece = trim(text.substr(0, end)); !piece.empty()) {
      pieces.emplace_back(piece);
    }
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::pair<std::string, std::string> split_root(const std::string& path) {
  const std::size_t slash = path.find('/');
  if (slash == std::string::npos) return {path, ""};
  return {path.substr(0, slash), path.substr(slash + 1)};
}

std::string join(const Strings& pieces, std::string_view separator) {
  return fmt::to_string(fmt::join(pieces, separator));
}

std::string join_with_and(Strings pieces) {
  if (pieces.size() < 2) return join(pieces);
  const std::string last = pieces.back();
  pieces.pop_back();
  return join(pieces) + " and " + last;
}

std::string abridged(Strings pieces) {
  constexpr std::size_t most_named = 5;
  if (pieces.size() > most_named) {
    pieces.resize(most_named);
    pieces.emplace_back("...");
  }
  return join(pieces);
}

std::string last_lines(std::string_view text, std::size_t count) {
  Strings lines = split(text, "\r\n");
  if (lines.size() > count) {
    lines.erase(lines.begin(), lines.end() - static_cast<std::ptrdiff_t>(count));
  }
  return join(lines, "\n");
}

std::optional<std::uint64_t> parse_number(std::string_view text, int base) {
  std::uint64_t number = 0;
  const char* const end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number, base);
  if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  return number;
}

std::string nearest_spelling(std::string_view typed, const Strings& choices) {
  const std::string wanted = lower(typed.substr(0, 100));
  std::string nearest;
  std::size_t lowest = std::numeric_limits<std::size_t>::max();
  for (const std::string& choice : choices) {
    const std::string candidate = lower(choice);
    // A word left unfinished ("3.1" for 3.10, "torch" for pytorch) beats any one wrong letter.
    const bool unfinished = wanted.size() > 2 && has(candidate, wanted);
    const std::size_t cost =
        std::min<std::size_t>(2 * edit_distance(wanted, candidate), unfinished ? 1 : 1000);
    if (cost < lowest) {
      lowest = cost;
      nearest = choice;
    }
  }
  return nearest;
}

std::string format_size(std::uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size >= 999.5e6) return fmt::format("{:.1f} GB", size / 1e9);
  if (size >= 999.5e3) return fmt::format("{:.0f} MB", size / 1e6);
  if (size >= 1e3) return fmt::format("{:.0f} kB", size / 1e3);
  return fmt::format("{} B", bytes);
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (std::size_t left = bytes.size(); left > 0; --left) {
    number = number << 8U | static_cast<unsigned char>(bytes[left - 1]);
  }
  return number;
}

}  // namespace gpusetup
