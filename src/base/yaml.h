// Reads YAML that people wrote into a small tree whose every value knows its file and line.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/text.h"
#include "base/version.h"

namespace gpusetup {

struct YamlNode {
  enum class Kind { empty, text, list, map };

  Kind kind = Kind::empty;
  std::string key;  ///< As typed. The items of a list carry the list's key.
  std::string value;
  std::vector<YamlNode> children;
  std::string place;  ///< "recipe.yaml:3"

  // Each of these refuses, with exit code 2, a node that is not what it asks for.

  [[nodiscard]] const std::string& text() const;
  /// One line of text, which cannot be a Windows path that double quotes have mangled.
  [[nodiscard]] const std::string& line() const;
  [[nodiscard]] bool flag() const;
  [[nodiscard]] Version version() const;
  /// The choice that the value spells, in any case.
  [[nodiscard]] std::string one_of(const Strings& choices) const;
  /// A list's items. One value, or one map, counts as a list of one.
  [[nodiscard]] std::vector<YamlNode> items() const;
  [[nodiscard]] const std::vector<YamlNode>& entries() const;
  /// A map's entries, each with its key respelt as one of `keys`.
  [[nodiscard]] std::vector<YamlNode> fields(const Strings& keys) const;

  [[noreturn]] void refuse(const std::string& cause, const std::string& remedy) const;
};

enum class RepeatedKeys { refused, first_counts };

[[nodiscard]] YamlNode parse_yaml(const std::string& bytes, const std::string& file_name,
                                  RepeatedKeys repeated = RepeatedKeys::refused);
[[nodiscard]] YamlNode load_yaml(const std::filesystem::path& file,
                                 RepeatedKeys repeated = RepeatedKeys::refused);

/// Why text that looks like `key: value` is not read as that; empty if it does not look like it.
[[nodiscard]] std::string colon_hint(const std::string& text);

/// A value in the quotes that YAML needs for it, if any.
[[nodiscard]] std::string yaml_scalar(const std::string& text);

}  // namespace gpusetup
