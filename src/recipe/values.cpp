#include "recipe/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/collections.h"
#include "base/files.h"
#include "base/finding.h"
#include "base/url.h"

namespace gpusetup {
namespace {

bool is_identifier(const std::string& text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char letter) {
    return letter == '_' || (letter < 0x80 && std::isalnum(letter) != 0);
  });
}

/// People also write a list on one line with no brackets.
Strings read_words(const YamlNode& node) {
  Strings words;
  for (const YamlNode& item : node.items()) {
    for (const std::string& word : split(item.line(), ", ")) add_once(words, word);
  }
  return words;
}

std::string read_folder_of_stack(const YamlNode& node) {
  const fs::path folder = fs::path(replace_all(node.line(), "\\", "/")).lexically_normal();
  const std::string text = join(split(folder.generic_string(), "/"), "/");
  if (folder.is_absolute() || has(text, ":") || !is_within("stack" / folder, "stack") ||
      lower(text).starts_with(".gpusetup")) {
    node.refuse(fmt::format("`{}` is not a folder inside the stack", node.value),
                "name a relative folder, such as `cuda` or `tools/bin`");
  }
  return text == "." ? "" : text;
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

bool is_stack_name(const std::string& text) {
  constexpr std::size_t longest = 100;
  const auto is_allowed = [](unsigned char letter) {
    return letter >= 0x80 || std::isalnum(letter) != 0 || has("._+-", std::string(1, letter));
  };
  return !text.empty() && text.size() <= longest && !text.starts_with('.') &&
         !text.starts_with('-') && std::ranges::all_of(text, is_allowed);
}

Pin read_pin(const YamlNode& node) {
  const std::string& text = node.text();
  const std::size_t plus = std::min(text.find('+'), text.size());
  const auto range = VersionRange::parse(text.substr(0, plus));
  if (!range) {
    node.refuse(fmt::format("`{}` is not a version", text),
                "write numbers and dots (`12.4`), a range in quotes (`'>=12.1,<13'`) or `latest`");
  }
  return {.range = *range,
          .build = lower(trim(text.substr(std::min(plus + 1, text.size())))),
          .place = node.place};
}

void check_version_is_known(const std::string& component, const Pin& pin, const Catalog& catalog) {
  bool known = false;
  Strings spellings;
  const auto consider = [&](bool fits, const Version& version) {
    known = known || fits;
    const bool typed_in_full = pin.range.from() && pin.range.from()->size() > 2;
    spellings.push_back((typed_in_full ? version : version.line()).text());
  };
  if (component == "cuda") {
    for (const CudaRelease& cuda : catalog.cuda) consider(cuda.is_in(pin.range), cuda.version);
  } else if (component == "cudnn") {
    for (const auto& cudnn : catalog.cudnn)
      consider(pin.range.admits(cudnn.version), cudnn.version);
  } else if (component == "python") {
    for (const auto& line : catalog.pythons) consider(pin.range.admits(line.version), line.version);
  }
  for (const FrameworkBuild& build : catalog.frameworks) {
    if (build.framework == component) consider(pin.range.overlaps(build.releases), build.version);
  }
  if (known) return;

  // Of equally near spellings, the one closest in number comes first.
  const Version typed = pin.range.from().value_or(pin.range.below().value_or(Version()));
  const auto distance = [&](const std::string& spelling) {
    const Version version = Version::parse(spelling).value_or(Version());
    return std::pair(std::abs(version.part(0) - typed.part(0)),
                     std::abs(version.part(1) - typed.part(1)));
  };
  const std::string cause =
      fmt::format("the catalog has releases from {} to {}", spellings.back(), spellings.front());
  std::ranges::stable_sort(spellings, {}, distance);
  fail(Exit::bad_input, {.code = "unknown-version",
                         .summary = fmt::format("{}: there is no {} {}", pin.place,
                                                display_name(component), pin.range.text()),
                         .cause = cause,
                         .remedy = fmt::format(
                             "did you mean `{}: {}`? A newer release can be added with `--catalog`",
                             component, nearest_spelling(typed.text(), spellings))});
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
    if (field.key != "sha256") continue;
    const auto digest = Digest::parse(trim(field.text()));
    if (!digest || digest->algorithm != "sha256") {
      field.refuse("a SHA-256 is 64 hexadecimal digits", "copy it from `sha256sum FILE`");
    }
    file.digest = *digest;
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
                "use up to 100 letters, digits and `._+-`, starting with a letter or a digit");
  }
  return name;
}

Strings read_samples(const YamlNode& node) {
  Strings names = read_words(node);
  for (const std::string& name : names) {
    if (!is_identifier(name) || lower(name) == "all") {
      node.refuse(fmt::format("`{}` is not a sample's name", name),
                  "name each sample, as in `[deviceQuery, vectorAdd]`");
    }
  }
  return names;
}

Strings read_components(const YamlNode& node, const Catalog& catalog) {
  Strings known = {"cudnn"};
  for (const Component& component : catalog.components) known.push_back(component.name);
  Strings names;
  for (const std::string& word : read_words(node)) {
    const YamlNode item{
        .kind = YamlNode::Kind::text, .key = node.key, .value = word, .place = node.place};
    names.push_back(item.one_of(known));
  }
  return names;
}

Strings read_packages(const YamlNode& node) {
  Strings requirements;
  for (const YamlNode& item : node.items()) {
    const std::string requirement(trim(item.line()));
    // In a list in brackets, YAML cuts `numpy>=1.2,<2` in two at the comma.
    if (!requirements.empty() && requirement.find_first_of("<>=!~") == 0) {
      requirements.back() += "," + requirement;
      continue;
    }
    // Anything else would be read by the installer as an option or a path.
    if (!is_identifier(requirement.substr(0, 1)) || requirement.ends_with('\\') ||
        has(requirement, " --")) {
      item.refuse(fmt::format("`{}` is not a requirement", requirement),
                  "write a name and its versions, as in `pandas>=2`; an index goes in `pip_index`");
    }
    requirements.push_back(requirement);
  }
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
    variables[entry.key] = entry.text();
  }
  return variables;
}

}  // namespace gpusetup
