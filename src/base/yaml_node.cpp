#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/collections.h"
#include "base/finding.h"
#include "base/yaml.h"

namespace gpusetup {
namespace {

std::string respelt(const std::string& key) {
  return replace_all(replace_all(lower(trim(key)), "-", "_"), " ", "_");
}

/// Detects the characters that YAML makes of `\n`, `\t`, `\P` or `\L` between double quotes.
bool has_escaped_character(const std::string& text) {
  const auto is_control = [](unsigned char byte) { return byte < 0x20 || byte == 0x7f; };
  return std::ranges::any_of(text, is_control) || has(text, "\u2028") || has(text, "\u2029");
}

}  // namespace

std::string colon_hint(const std::string& text) {
  if (has(text, "：")) return "it has a full-width colon (`：`) where YAML needs `: `";
  if (has(text, "\u00a0")) return "it has a no-break space, as text from a web page can";
  if (has(text, ":")) return "YAML needs a space after the colon";
  if (has(text, "=")) return "YAML has `key: value`, not `key=value`";
  return "";
}

void YamlNode::refuse(const std::string& cause, const std::string& remedy) const {
  fail(Exit::bad_input,
       {.code = "bad-value",
        .summary = key.empty() ? fmt::format("{}: cannot be read", place)
                               : fmt::format("{}: cannot use `{}` as written", place, key),
        .cause = cause,
        .remedy = remedy});
}

const std::string& YamlNode::text() const {
  if (kind == Kind::empty) refuse("it has no value", "give it a value, or delete the line");
  if (kind != Kind::text) {
    refuse(fmt::format("it takes one value, not a {}", kind == Kind::list ? "list" : "map"),
           fmt::format("write `{}: VALUE`, in single quotes if it has `:`, `[` or `{{`", key));
  }
  return value;
}

const std::string& YamlNode::line() const {
  if (text().empty()) refuse("it is empty", "give it a value, or delete the line");
  if (has_escaped_character(value)) {
    refuse(
        "it holds a line break or a control character; between double quotes a backslash "
        "starts an escape",
        "put the value on one line, in single quotes");
  }
  return value;
}

bool YamlNode::flag() const {
  const std::string answer = one_of({"true", "false", "yes", "no", "on", "off"});
  return answer == "true" || answer == "yes" || answer == "on";
}

Version YamlNode::version() const {
  const auto parsed = Version::parse(trim(text()));
  if (!parsed) {
    refuse(fmt::format("`{}` is not a version", value), "write numbers and dots, such as `10.2`");
  }
  return *parsed;
}

std::string YamlNode::one_of(const Strings& choices) const {
  std::string typed = lower(trim(text()));
  if (!contains(choices, typed)) {
    refuse(fmt::format("`{}` is not one of {}", value, join(choices)),
           fmt::format("did you mean `{}`?", nearest_spelling(typed, choices)));
  }
  return typed;
}

std::vector<YamlNode> YamlNode::items() const {
  if (kind == Kind::empty) refuse("it has no value", "write `[]` for none, or delete the line");
  return kind == Kind::list ? children : std::vector{*this};
}

const std::vector<YamlNode>& YamlNode::entries() const {
  if (kind == Kind::empty) refuse("it is empty", "add `key: value` lines, or leave it out");
  if (kind != Kind::map) {
    const std::string hint = colon_hint(value);
    refuse(hint.empty() ? "it must be made of `key: value` lines" : hint,
           "write each setting as `key: value` on a line of its own");
  }
  return children;
}

std::vector<YamlNode> YamlNode::fields(const Strings& keys) const {
  std::vector<YamlNode> result = entries();
  std::set<std::string> seen;
  for (YamlNode& field : result) {
    const std::string name = respelt(field.key);
    if (!contains(keys, name)) {
      const std::string hint = colon_hint(field.key);
      fail(Exit::bad_input,
           {.code = "unknown-key",
            .summary = fmt::format("{}: unknown key `{}`", field.place, field.key),
            .cause = hint.empty() ? "the keys here are " + join(keys) : hint,
            .remedy = fmt::format("did you mean `{}`?", nearest_spelling(name, keys))});
    }
    if (!seen.insert(name).second) field.refuse("it is given twice", "keep one of the two");
    field.key = name;
  }
  return result;
}

}  // namespace gpusetup
