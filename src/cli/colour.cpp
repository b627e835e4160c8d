#include "cli/colour.h"

#include <fmt/color.h>

#include <array>

#include "base/collections.h"
#include "base/text.h"

namespace gpusetup {
namespace {

using Colour = fmt::terminal_color;

struct Highlight {
  std::string_view text;
  Colour colour;
  bool begins_line = true;
};

constexpr std::array<Highlight, 8> highlights{{{"error:", Colour::red},
                                               {"warning:", Colour::yellow},
                                               {"note:", Colour::cyan},
                                               {"  hint:", Colour::cyan},
                                               {"next:", Colour::green},
                                               {"  passed  ", Colour::green, false},
                                               {"  failed  ", Colour::red, false},
                                               {"  skipped  ", Colour::yellow, false}}};

std::string coloured_line(std::string line) {
  for (const auto& [text, colour, begins_line] : highlights) {
    const std::size_t at = line.find(text);
    if (at == std::string::npos || (begins_line && at != 0)) continue;
    return line.replace(at, text.size(), fmt::format(fmt::fg(colour), "{}", text));
  }
  return line;
}

}  // namespace

std::string coloured(const std::string& text) {
  std::string result;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size() - 1) + 1;
    result += coloured_line(text.substr(start, end - start));
    start = end;
  }
  return result;
}

std::optional<int> capable_terminal(platform::Stream stream) {
  const auto columns = platform::terminal_columns(stream);
  return columns && value_of(platform::environment(), "TERM") != "dumb" ? columns : std::nullopt;
}

void show(platform::Stream stream, const std::string& text) {
  const bool has_colour =
      capable_terminal(stream) && value_of(platform::environment(), "NO_COLOR").empty();
  platform::write(stream, has_colour ? coloured(text) : text);
}

}  // namespace gpusetup
