#include "recipe/shareable.h"

#include <utility>

#include "base/files.h"
#include "base/secrets.h"
#include "base/yaml.h"

namespace gpusetup {
namespace {

/// Returns whether the node had any secrets.
bool remove_secrets(YamlNode& node) {
  bool found = false;
  if (lower(trim(node.key)) == "env") {
    found = std::erase_if(node.children, [](const YamlNode& variable) {
              return is_secret_variable(variable.key, variable.value);
            }) > 0;
  }
  for (YamlNode& child : node.children) found = remove_secrets(child) || found;
  const std::string value = std::exchange(node.value, without_credentials(node.value));
  return found || value != node.value;
}

std::string on_one_line(const YamlNode& node) {
  if (node.kind == YamlNode::Kind::empty) return "null";
  if (node.kind == YamlNode::Kind::text) return yaml_scalar(node.value);
  const bool is_map = node.kind == YamlNode::Kind::map;
  Strings items;
  for (const YamlNode& child : node.children) {
    items.push_back((is_map ? yaml_scalar(child.key) + ": " : "") + on_one_line(child));
  }
  return is_map ? "{" + join(items) + "}" : "[" + join(items) + "]";
}

}  // namespace

ShareableRecipe shareable_recipe(const fs::path& file) {
  const std::string bytes = read_file(file);
  YamlNode document = parse_yaml(bytes, file.string());
  // A comment may hold an address too. Removing NULs also reveals addresses in a UTF-16 file.
  std::string text = bytes;
  std::erase(text, '\0');
  if (!remove_secrets(document) && without_credentials(text) == text) return {bytes};
  ShareableRecipe shareable{"# Copied by gpusetup without its secrets and comments.\n", true};
  for (const YamlNode& field : document.children) {
    shareable.text += yaml_scalar(field.key) + ": " + on_one_line(field) + "\n";
  }
  return shareable;
}

}  // namespace gpusetup
