#include "archive/makeself.h"

#include "base/text.h"

namespace gpusetup {
namespace {

constexpr std::size_t max_script_bytes = std::size_t{4} << 20;

/// The script states its own length: `skip="N"` from Makeself 2.4.2, ``offset=`head -n N`` before.
std::optional<std::uint64_t> stated_line_count(std::string_view line) {
  line = trim(line);
  for (const std::string_view start : {"skip=\"", "offset=`head -n "}) {
    if (!line.starts_with(start)) continue;
    line.remove_prefix(start.size());
    return parse_number(line.substr(0, line.find_first_of("\" ")));
  }
  return std::nullopt;
}

}  // namespace

ByteSource makeself_payload(ByteSource installer) {
  std::string start;
  std::size_t position = 0;
  std::optional<std::uint64_t> script_lines;
  for (std::uint64_t lines = 0; !script_lines || lines < *script_lines;) {
    const std::size_t end = start.find('\n', position);
    if (end == std::string::npos) {
      const std::string_view block = installer();
      if (block.empty() || start.size() > max_script_bytes) {
        throw BadArchive("it is not a Makeself installer");
      }
      start.append(block);
      continue;
    }
    if (!script_lines) {
      script_lines = stated_line_count(std::string_view(start).substr(position, end - position));
    }
    position = end + 1;
    ++lines;
  }
  return joined(start.substr(position), std::move(installer));
}

}  // namespace gpusetup
