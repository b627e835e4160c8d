#include "tools/pip_settings.h"

#include <map>

#include "base/collections.h"

namespace gpusetup {

PipSettings read_pip_settings(const std::string& listing) {
  std::map<std::string, std::string> values;
  const Strings lines = split(listing, "\n");
  // The weakest section first. A line reads: global.index-url='https://...'
  for (const std::string section : {"global.", "install.", ":env:."}) {
    for (const std::string& line : lines) {
      const std::size_t equals = line.find('=');
      // pip ignores an empty value.
      if (!line.starts_with(section) || equals == std::string::npos || line.size() <= equals + 3) {
        continue;
      }
      values[line.substr(section.size(), equals - section.size())] =
          replace_all(line.substr(equals + 2, line.size() - equals - 3), "\\n", " ");
    }
  }
  return {.index = std::string(trim(values["index-url"])),
          .extra_indexes = split(values["extra-index-url"], " "),
          .find_links = split(values["find-links"], " "),
          .no_index = contains(Strings{"1", "true", "yes", "on"}, lower(values["no-index"])),
          .certificate = values["cert"]};
}

}  // namespace gpusetup
