#include "tools/pip_settings.h"

#include <map>

#include "base/collections.h"

namespace gpusetup {

namespace {

/// pip prints Python's repr of a value, where a Windows path has its backslashes doubled.
std::string unescaped(const std::string& text) {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool is_escape = text[at] == '\\' && at + 1 < text.size();
    if (is_escape) ++at;
    result += is_escape && text[at] == 'n' ? ' ' : text[at];
  }
  return result;
}

}  // namespace

PipSettings read_pip_settings(const std::string& listing) {
  std::map<std::string, std::string> values;
  const Strings lines = split(listing, "\n");
  // Later sections override earlier ones. A line reads: global.index-url='https://...'
  for (const std::string section : {"global.", "install.", ":env:."}) {
    for (const std::string& line : lines) {
      const std::size_t equals = line.find('=');
      // pip ignores an empty value.
      if (!line.starts_with(section) || equals == std::string::npos || line.size() <= equals + 3) {
        continue;
      }
      values[line.substr(section.size(), equals - section.size())] =
          unescaped(line.substr(equals + 2, line.size() - equals - 3));
    }
  }
  return {.index = std::string(trim(values["index-url"])),
          .extra_indexes = split(values["extra-index-url"], " "),
          .find_links = split(values["find-links"], " "),
          .no_index = contains(Strings{"1", "true", "yes", "on"}, lower(values["no-index"])),
          .certificate = values["cert"]};
}

}  // namespace gpusetup
