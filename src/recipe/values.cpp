#include "recipe/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/collections.h"
#include "base/files.h"
#include "base/finding.h"
#include "base/url.h"
#include "recipe/wheel_name.h"

namespace gpusetup {
namespace {

bool is_identifier(const std::string& text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char letter) {
    return letter == '_' || (letter < 0x80 && std::isalnum(letter) != 0);
  });
}

/// Whether the text has a path with a drive letter, even if YAML read `\t` in "D:\tools" as a tab.
bool names_drive(const std::string& text) {
  return std::ranges::any_of(split(text, ";"), [](const std::string& path) {
    return path.size() > 2 && path[1] == ':' && is_identifier(path.substr(0, 1)) && path[2] != ' ';
  });
}

Strings read_choices(const YamlNode& node, const Strings& known) {
  Strings names;
  for (const std::string& word : read_words(node)) {
    const YamlNode item{
        .kind = YamlNode::Kind::text, .key = node.key, .value = word, .place = node.place};
    add_once(names, item.one_of(known));
  }
  return names;
}

std::string read_folder_of_stack(const YamlNode& node) {
  const fs::path folder = fs::path(replace_all(node.line(), "\\", "/")).lexically_normal();
  const std::string text = join(split(folder.generic_string(), "/"), "/");
  if (folder.has_root_path() || has(text, ":") || !is_within("stack" / folder, "stack") ||
      lower(text).starts_with(".gpusetup")) {
    node.refuse(fmt::format("`{}` is not a folder inside the stack", node.value),
                "name a relative folder, such as `cuda` or `tools/bin`");
  }
  return text == "." ? "" : text;
}

Digest read_sha256(const YamlNode& node) {
  const auto digest = Digest::parse(trim(node.text()));
  if (!digest || digest->algorithm != "sha256") {
    node.refuse("a SHA-256 is 64 hexadecimal digits", "copy it from `sha256sum FILE`");
  }
  return *digest;
}

std::string read_address(const YamlNode& node, const fs::path& folder) {
  std::string url(trim(node.line()));
  if (!is_web_address(url) && !url.starts_with("file:")) {
    if (has(url, "://")) {
      node.refuse("only http, https and file addresses work", "use one of those, or a path");
    }
    url = file_url(read_path(node, folder));
  }
  if (url_file_name(url).empty()) {
    node.refuse("the address does not end in a file's name", "give the address of the file itself");
  }
  return url;
}

}  // namespace

Strings read_words(const YamlNode& node) {
  Strings words;
  for (const YamlNode& item : node.items()) {
    for (const std::string& word : split(item.line(), ", ")) add_once(words, word);
  }
  return words;
}

bool is_stack_name(const std::string& text) {
  constexpr std::size_t longest = 100;
  const auto is_allowed = [](unsigned char letter) {
    return letter >= 0x80 || std::isalnum(letter) != 0 ||
           has("._+-", std::string(1, static_cast<char>(letter)));
  };
  return !text.empty() && text.size() <= longest && !text.starts_with('.') &&
         !text.starts_with('-') && !is_special_on_windows(text) &&
         std::ranges::all_of(text, is_allowed);
}

void read_wheel(const YamlNode& node, const fs::path& folder, Recipe& recipe) {
  SuppliedFile wheel;
  if (node.kind == YamlNode::Kind::map) {
    wheel = read_supplied_file(node, {"url", "sha256"}, folder);
  } else {
    const std::string_view marker = "#sha256=";
    YamlNode address = node;
    const std::size_t hash = std::min(node.line().find(marker), node.value.size());
    address.value.resize(hash);
    wheel.url = read_address(address, folder);
    address.value = node.value.substr(std::min(hash + marker.size(), node.value.size()));
    if (hash < node.value.size()) wheel.digest = read_sha256(address);
  }
  const auto name = WheelName::parse(url_file_name(wheel.url));
  if (!name) {
    node.refuse(fmt::format("`{}` is not a wheel's name", url_file_name(wheel.url)),
                "keep the name that it was built with, like "
                "`tensorflow-2.0.0-cp37-cp37m-linux_x86_64.whl`");
  }
  if (name->framework.empty()) {
    node.refuse(fmt::format("`{}` is not a framework", name->distribution),
                "list it under `packages` as `NAME @ URL`");
  }
  if (const auto path = local_path(wheel.url); path && !fs::is_regular_file(*path)) {
    node.refuse(fmt::format("there is no file `{}`", path->string()),
                "a relative path starts at the recipe");
  }
  if (const std::string& framework = name->framework;
      !recipe.range(framework).admits(name->version)) {
    node.refuse(
        fmt::format("it is {} {}, but `{}: {}` is given too", display_name(framework),
                    name->version.text(), framework, recipe.constraints.at(framework).text()),
        "keep one of the two");
  }
  recipe.constraints[name->framework] = {VersionRange(name->version), custom_build, node.place};
  recipe.wheel = wheel;
}

fs::path read_path(const YamlNode& node, const fs::path& folder) {
  const std::string path = replace_all(node.line(), "\\", "/");
  if (path.starts_with("~/")) {
    node.refuse("`~` is the shell's, and means nothing in a file",
                "write the whole path, or one relative to the recipe");
  }
  return (folder / path).lexically_normal();
}

SuppliedFile read_supplied_file(const YamlNode& node, const Strings& keys, const fs::path& folder) {
  SuppliedFile file;
  for (const YamlNode& field : node.fields(keys)) {
    if (field.key == "url") file.url = read_address(field, folder);
    if (field.key == "into") file.into = read_folder_of_stack(field);
    if (field.key == "sha256") file.digest = read_sha256(field);
  }
  if (file.url.empty() || file.digest.hex.empty()) {
    node.refuse(fmt::format("it has no `{}`", file.url.empty() ? "url" : "sha256"),
                "give both: nothing is installed unless its hash is known");
  }
  return file;
}

std::string read_stack_name(const YamlNode& node) {
  std::string name(trim(node.text()));
  if (!is_stack_name(name)) {
    node.refuse(fmt::format("`{}` cannot be the name of a stack's folder", name),
                "use up to 100 letters, digits and `._+-`, starting with a letter or a digit, and "
                "no name that Windows reserves");
  }
  return name;
}

Strings read_samples(const YamlNode& node) {
  Strings names = read_words(node);
  for (const std::string& name : names) {
    if (lower(name) == all_samples) return {all_samples};
    if (!is_identifier(replace_all(name, "-", "_")) || name.starts_with('-')) {
      node.refuse(fmt::format("`{}` is not a sample's name", name),
                  "write `all`, or names as in `[deviceQuery, vectorAdd]`");
    }
  }
  return names;
}

Strings read_components(const YamlNode& node, const Catalog& catalog) {
  Strings known = catalog.library_names();
  for (const ToolkitComponent& component : catalog.components) {
    if (!catalog.is_profiler(component.name)) known.push_back(component.name);
  }
  for (const std::string& word : read_words(node)) {
    if (catalog.is_profiler(lower(word))) {
      node.refuse(fmt::format("`{}` is a profiler", word), "list it under `profilers`");
    }
  }
  return read_choices(node, known);
}

Strings read_profilers(const YamlNode& node, const Catalog& catalog) {
  Strings known;
  for (const Profiler& profiler : catalog.profilers) add_once(known, profiler.name);
  return read_choices(node, known);
}

std::vector<Line> read_package_lines(const YamlNode& node, const fs::path& folder) {
  std::vector<Line> lines;
  for (const YamlNode& item : node.items()) {
    const std::string text(trim(item.line()));
    // In a list in brackets, YAML cuts `numpy>=1.2,<2` in two at the comma.
    if (!lines.empty() && text.find_first_of("<>=!~") == 0) {
      lines.back().text += "," + text;
      continue;
    }
    const bool is_path = text.starts_with('.') || text.starts_with('/') ||
                         contains(Strings{"-e ", "-r ", "-c "}, text.substr(0, 3));
    if (!(is_path || is_identifier(text.substr(0, 1))) || text.ends_with('\\') ||
        has(text, " --")) {
      item.refuse(fmt::format("`{}` is not a requirement", text),
                  "write a name and its versions, as in `pandas>=2`; an index goes in `pip_index`");
    }
    lines.push_back({text, item.place, folder});
  }
  return lines;
}

Strings read_packages(const YamlNode& node) {
  Strings requirements;
  for (const Line& line : read_package_lines(node, {})) requirements.push_back(line.text);
  return requirements;
}

std::map<std::string, std::string> read_variables(const YamlNode& node) {
  std::map<std::string, std::string> variables;
  for (const YamlNode& entry : node.entries()) {
    if (!is_identifier(entry.key) || std::isdigit(entry.key.front()) != 0) {
      entry.refuse("that cannot be a variable's name", "use letters, digits and `_`");
    }
    if (entry.text().find('\0') != std::string::npos) {
      entry.refuse("a variable cannot hold a NUL", "put the value in single quotes");
    }
    // Other values may well have several lines.
    variables[entry.key] = names_drive(entry.text()) ? entry.line() : entry.text();
  }
  return variables;
}

}  // namespace gpusetup
