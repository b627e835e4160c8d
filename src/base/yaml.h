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

  // Each accessor below fails with exit code 2 if the node is not of the kind that it reads.

  [[nodiscard]] const std::string& text() const;
  /// One line of text. Refuses control characters, which a Windows path in double quotes can yield.
  [[nodiscard]] const std::string& line() const;
  [[nodiscard]] bool flag() const;
  [[nodiscard]] Version version() const;
  /// The one of `choices` that the value matches, ignoring case.
  [[nodiscard]] std::string one_of(const Strings& choices) const;
  /// A list's items. One value, or one map, counts as a list of one.
  [[nodiscard]] std::vector<YamlNode> items() const;
  [[nodiscard]] const std::vector<YamlNode>& entries() const;
  /// A map's entries, with each key normalized to one of `keys`. Any other key is refused.
  [[nodiscard]] std::vector<YamlNode> fields(const Strings& keys) const;

  [[noreturn]] void refuse(const std::string& cause, const std::string& remedy) const;
};

enum class RepeatedKeys { refused, first_counts };

[[nodiscard]] YamlNode parse_yaml(const std::string& bytes, const std::string& file_name,
                                  RepeatedKeys repeated = RepeatedKeys::refused);
[[nodiscard]] YamlNode load_yaml(const std::filesystem::path& file,
                                 RepeatedKeys repeated = RepeatedKeys::refused);

/// Why YAML does not read this text as `key: value`; empty if the text does not resemble that.
[[nodiscard]] std::string colon_hint(const std::string& text);

/// A value in the quotes that YAML needs for it, if any.
[[nodiscard]] std::string yaml_scalar(const std::string& text);

}  // namespace gpusetup
