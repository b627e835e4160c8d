// Readers for the single values of a recipe. Each refuses a bad one with its file and line.
#pragma once

#include <filesystem>

#include "recipe/project_reader.h"

namespace gpusetup {

/// Reads the `wheel` key, and constrains the wheel's framework to the wheel's version.
void read_wheel(const YamlNode& node, const std::filesystem::path& folder, Recipe& recipe);

[[nodiscard]] std::filesystem::path read_path(const YamlNode& node,
                                              const std::filesystem::path& folder);
[[nodiscard]] SuppliedFile read_supplied_file(const YamlNode& node, const Strings& keys,
                                              const std::filesystem::path& folder);
[[nodiscard]] std::string read_stack_name(const YamlNode& node);
[[nodiscard]] Strings read_samples(const YamlNode& node);
[[nodiscard]] Strings read_components(const YamlNode& node, const Catalog& catalog);
[[nodiscard]] Strings read_profilers(const YamlNode& node, const Catalog& catalog);
/// People also write a list on one line with no brackets.
[[nodiscard]] Strings read_words(const YamlNode& node);
/// The entries of `packages` or `conda`.
[[nodiscard]] std::vector<Line> read_package_lines(const YamlNode& node,
                                                   const std::filesystem::path& folder);
[[nodiscard]] Strings read_packages(const YamlNode& node);
[[nodiscard]] std::map<std::string, std::string> read_variables(const YamlNode& node);

}  // namespace gpusetup
