#include "cli/wrap.h"
#include <algorithm>
#include <sstream>
#include <string_view>

namespace gpusetup {
namespace {

/// Counts characters, and not the bytes that continue one in UTF-8.
std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; }));
}

/// Where the text of a line starts: in its last column, or after a label such as `cause:`.
std::size_t indent_of(std::string_view line, std::size_t columns) {
  const std::size_t start = std::min(line.find_first_not_of(' '), line.size());
  const std::size_t most = columns * 3 / 5;
  if (const std::size_t gap = line.substr(0, most).rfind("  ");
      gap != std::string_view::npos && gap > start && line[gap + 2] != ' ') {
    return width_of(line.substr(0, gap + 2));
  }
  const std::size_t space = line.find(' ', start);
  const bool has_label = space < most && (line[space - 1] == ':' || line[space - 1] == ']');
  return std::min(has_label ? space + 1 : start, most);
}

/// The end of the word at `from`, with the spaces before it.
std::size_t end_of_word(std::string_view line, std::size_t from) {
  std::size_t end = std::min(line.find_first_not_of(' ', from), line.size());
  for (; end < line.size() && line[end] != ' '; ++end) {
    if (line[end] != '`') continue;
    if (const std::size_t closing = line.find('`', end + 1); closing != std::string_view::npos) {
      end = closing;
    }
  }
  return end;
}

std::string wrapped_line(std::string_view line, std::size_t columns) {
  if (width_of(line) <= columns) return std::string(line);
  const std::size_t indent = indent_of(line, columns);
  std::string text;
  std::size_t used = 0;
  for (std::size_t at = 0; at < line.size();) {
    std::string_view word = line.substr(at, end_of_word(line, at) - at);
    at += word.size();
    const std::string_view bare = word.substr(std::min(word.find_first_not_of(' '), word.size()));
    // A word that is wider than the terminal stays beside its label.
    const bool break_helps = used > indent || (used > 0 && width_of(bare) <= columns);
    if (break_helps && used + width_of(word) > columns) {
      word = bare;
      used = indent + width_of(word) <= columns ? indent : 0;
      text += '\n';
      text.append(used, ' ');
    }
    text += word;
    used += width_of(word);
  }
  return text;
}

}  // namespace

std::string wrapped(const std::string& text, std::optional<int> columns) {
  constexpr int narrowest = 20;
  if (!columns || *columns < narrowest) return text;
  std::string result;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    result += wrapped_line(line, static_cast<std::size_t>(*columns));
    if (!lines.eof()) result += '\n';
  }
  return result;
}

}  // namespace gpusetup
