#include "recipe/recorded_requirements.h"

#include <fmt/core.h>

#include "base/files.h"
#include "recipe/requirement.h"

namespace gpusetup {
namespace {

/// The requirements in an `.egg-info`, whose sections are named `[extra:marker]`.
Strings read_egg_requirements(const std::string& text) {
  Strings requirements;
  Strings conditions;
  for (const std::string& line : split(text, "\r\n")) {
    if (!line.starts_with('[')) {
      requirements.push_back(conditions.empty() ? line : line + " ; " + join(conditions, " and "));
      continue;
    }
    const std::string section = line.substr(1, line.size() - 2);
    const std::size_t colon = std::min(section.find(':'), section.size());
    conditions.clear();
    if (colon > 0) conditions.push_back(fmt::format("extra == '{}'", section.substr(0, colon)));
    if (colon + 1 < section.size()) conditions.push_back("(" + section.substr(colon + 1) + ")");
  }
  return requirements;
}

Strings read_metadata_requirements(const fs::path& file) {
  const std::string_view header = "Requires-Dist:";
  Strings requirements;
  for (const std::string& line : split(try_read_file(file).value_or(""), "\r\n")) {
    if (line.starts_with(header)) requirements.emplace_back(trim(line.substr(header.size())));
  }
  return requirements;
}

/// Keeps only the numbers of a bound, since old packages have `>=3.`, `>=5.1.*` and `>=2011k`.
std::string with_valid_bounds(Requirement requirement) {
  Strings clauses = split(requirement.specifier, ",");
  for (std::string& clause : clauses) {
    const std::size_t signs = clause.find_first_not_of("<>=");
    const auto version = Version::leading(clause.substr(signs));
    if (version && (clause.starts_with('>') || clause.starts_with('<'))) {
      clause = clause.substr(0, signs) + version->text();
    }
  }
  requirement.specifier = join(clauses, ",");
  return requirement.for_pip();
}

}  // namespace

Strings recorded_requirements(const fs::path& folder) {
  Strings texts = read_metadata_requirements(folder / "PKG-INFO");
  for (const fs::path& parent : {folder, folder / "src", folder / "python"}) {
    for (const fs::path& entry : try_list_folder(parent)) {
      if (texts.empty() && entry.extension() == ".dist-info") {
        texts = read_metadata_requirements(entry / "METADATA");
      }
      if (texts.empty() && entry.extension() == ".egg-info") {
        texts = read_egg_requirements(try_read_file(entry / "requires.txt").value_or(""));
      }
    }
  }
  Strings requirements;
  for (const std::string& text : texts) {
    if (const auto requirement = Requirement::of_pip(text)) {
      requirements.push_back(with_valid_bounds(*requirement));
    }
  }
  return requirements;
}

}  // namespace gpusetup
