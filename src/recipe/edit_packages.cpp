#include "recipe/edit_packages.h"
#include <fmt/core.h>
#include <algorithm>
#include "base/collections.h"
#include "base/finding.h"
#include "base/package_name.h"
#include "recipe/values.h"

namespace gpusetup {
namespace {

auto is_field(const std::string& key) {
  return [key](const YamlNode& field) { return lower(trim(field.key)) == key; };
}

Strings packages_in(const YamlNode& document, const std::string& key) {
  const auto field = std::ranges::find_if(document.entries(), is_field(key));
  return field == document.entries().end() ? Strings() : read_packages(*field);
}

/// The index of the line that a node starts on.
std::size_t line_of(const YamlNode& node) {
  return parse_number(node.place.substr(node.place.rfind(':') + 1)).value_or(1) - 1;
}

/// A line's comment, with the spaces before it; empty if it has none.
std::string comment_of(const std::string& line) {
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const bool starts_word = at == 0 || has(" \t[,", line.substr(at - 1, 1));
    if (line[at] == quote) {
      quote = 0;
    } else if (quote == 0 && starts_word && (line[at] == '\'' || line[at] == '"')) {
      quote = line[at];
    } else if (quote == 0 && starts_word && line[at] == '#') {
      return line.substr(line.substr(0, at).find_last_not_of(" \t") + 1);
    }
  }
  return "";
}

/// Has a line for each item, with the comments of the items that stay.
Strings edit_block(const Strings& lines, const Strings& before, const Strings& after) {
  const auto is_item = [](const std::string& line) { return trim(line).starts_with("- "); };
  const std::string& first = *std::ranges::find_if(lines, is_item);
  const std::string start = first.substr(0, first.find('-')) + "- ";
  Strings edited;
  Strings to_add = after;
  std::size_t index = 0;
  for (const std::string& line : lines) {
    if (!is_item(line) || index == before.size()) {
      edited.push_back(line);
      continue;
    }
    const std::string& old = before[index++];
    auto now = std::ranges::find(to_add, old);
    if (now == to_add.end()) now = std::ranges::find(to_add, package_of(old), package_of);
    if (now == to_add.end()) continue;
    edited.push_back(*now == old ? line : start + yaml_scalar(*now) + comment_of(line));
    to_add.erase(now);
  }
  for (const std::string& requirement : to_add) edited.push_back(start + yaml_scalar(requirement));
  if (after.empty()) edited[0].insert(edited[0].find(':') + 1, " []");
  return edited;
}

/// Has one line in brackets. The comments of any further lines move above it.
Strings edit_brackets(const Strings& lines, Strings after) {
  Strings edited;
  const std::string& first = lines.front();
  const std::string indent = first.substr(0, first.find_first_not_of(' '));
  for (auto line = std::next(lines.begin()); line != lines.end(); ++line) {
    if (!comment_of(*line).empty()) edited.push_back(indent + std::string(trim(comment_of(*line))));
  }
  for (std::string& requirement : after) requirement = yaml_scalar(requirement);
  edited.push_back(
      fmt::format("{}: [{}]{}", first.substr(0, first.find(':')), join(after), comment_of(first)));
  return edited;
}

Strings lines_of(const std::string& text) {
  Strings lines;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    lines.push_back(replace_all(text.substr(start, end - start), "\r", ""));
    start = end + 1;
  }
  return lines;
}

Strings edit_lines(Strings lines, const YamlNode& document, const Strings& after,
                   const std::string& key) {
  const auto& fields = document.entries();
  const auto field = std::ranges::find_if(fields, is_field(key));
  if (field == fields.end()) {
    lines.push_back(key + ":");
    for (const std::string& requirement : after) lines.push_back("  - " + yaml_scalar(requirement));
    return lines;
  }
  const auto at = [&](const YamlNode& node) {
    return lines.begin() + static_cast<std::ptrdiff_t>(std::min(line_of(node), lines.size()));
  };
  const auto first = at(*field);
  auto end = std::next(field) == fields.end() ? lines.end() : at(*std::next(field));
  // Comments and blank lines after the last item belong to the next key.
  while (end > first && trim(*std::prev(end)) == trim(comment_of(*std::prev(end)))) --end;
  if (end <= first) return lines;
  const Strings own(first, end);
  const bool is_block = std::ranges::any_of(
      own, [](const std::string& line) { return trim(line).starts_with("- "); });
  const Strings edited =
      is_block ? edit_block(own, read_packages(*field), after) : edit_brackets(own, after);
  lines.insert(lines.erase(first, end), edited.begin(), edited.end());
  return lines;
}

bool have_same_values(const YamlNode& left, const YamlNode& right) {
  return left.key == right.key && left.value == right.value &&
         std::ranges::equal(left.children, right.children, have_same_values);
}

/// Whether the text has these packages, and all else as the document has it.
bool is_as_meant(const std::string& text, YamlNode document, const Strings& packages,
                 const std::string& key) {
  try {
    YamlNode edited = parse_yaml(text, "");
    if (!std::ranges::is_permutation(packages_in(edited, key), packages)) return false;
    std::erase_if(edited.children, is_field(key));
    std::erase_if(document.children, is_field(key));
    return have_same_values(edited, document);
  } catch (const Failure&) {
    return false;
  }
}

std::string rewritten(const std::string& text, const std::string& file, const YamlNode& document,
                      const Strings& packages, const std::string& key) {
  if (std::ranges::is_permutation(packages_in(document, key), packages)) return text;
  const char* line_end = has(text, "\r\n") ? "\r\n" : "\n";
  std::string edited =
      join(edit_lines(lines_of(text), document, packages, key), line_end) + line_end;
  if (!is_as_meant(edited, document, packages, key)) {
    fail(Exit::bad_input,
         {.code = "cannot-edit",
          .summary = fmt::format("cannot change `{}` in `{}`", key, file),
          .cause = "gpusetup edits only UTF-8 files that start each key at the start of a line",
          .remedy = "change the file by hand, then run `gpusetup apply`"});
  }
  return edited;
}

}  // namespace

std::string with_packages(const std::string& text, const std::string& file,
                          const Strings& requirements, const std::string& key) {
  const YamlNode document = parse_yaml(text, file);
  Strings added;
  for (const std::string& typed : requirements) {
    const YamlNode argument{.kind = YamlNode::Kind::text,
                            .key = key,
                            .value = typed,
                            .place = fmt::format("argument `{}`", typed)};
    add_once(added, read_packages(argument).front());
  }
  Strings packages = packages_in(document, key);
  std::erase_if(packages, [&](const std::string& old) {
    return !contains(added, old) && std::ranges::count(added, package_of(old), package_of) > 0;
  });
  for (const std::string& requirement : added) add_once(packages, requirement);
  return rewritten(text, file, document, packages, key);
}

std::string without_packages(const std::string& text, const std::string& file, const Strings& names,
                             const std::string& key) {
  const YamlNode document = parse_yaml(text, file);
  const Strings before = packages_in(document, key);
  Strings packages = before;
  for (const std::string& name : names) {
    if (std::ranges::count(before, package_of(name), package_of) == 0) {
      fail(Exit::bad_input,
           {.code = "unknown-package",
            .summary = fmt::format("`{}` is not among the `{}` of `{}`", name, key, file),
            .cause = "they are " + (before.empty() ? "none" : join(before)),
            .remedy =
                "name one of those; any other key, or a system's own section, is changed by hand"});
    }
    std::erase_if(packages,
                  [&](const std::string& old) { return package_of(old) == package_of(name); });
  }
  return rewritten(text, file, document, packages, key);
}

}  // namespace gpusetup
