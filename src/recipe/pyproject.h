// What the readers of the tables in `pyproject.toml` share.
#pragma once

#include <toml++/toml.h>

#include "recipe/project_reader.h"
#include "recipe/requirement.h"

namespace gpusetup {

using TomlView = toml::node_view<const toml::node>;

struct Pyproject {
  std::filesystem::path file;
  toml::table document;
  Extras& extras;
  ProjectReader& reader;

  [[nodiscard]] TomlView at(std::string_view path) const { return document.at_path(path); }
  [[nodiscard]] Line line_of(const toml::node& node) const;
  /// The strings of a list, or one string as a list of one.
  [[nodiscard]] std::vector<Line> lines_of(TomlView list) const;
  /// Notes that the project has this optional group, and returns whether it is asked for.
  [[nodiscard]] bool wants(std::string_view group) const;
  /// Adds a requirement whose table may give a `git`, `path` or `url`, as uv's and Poetry's do.
  void add_from(const toml::table& source, Requirement requirement, const Line& line) const;
};

[[nodiscard]] const toml::table& table_or_empty(TomlView view);
/// The tables of a list, or one table as a list of one.
[[nodiscard]] std::vector<const toml::table*> tables_of(TomlView view);

/// Reads `[tool.poetry]`. With `has_project_table`, only what `[project]` cannot say.
void read_poetry(const Pyproject& project, bool has_project_table);

}  // namespace gpusetup
