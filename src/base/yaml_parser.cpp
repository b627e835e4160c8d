#include <fmt/core.h>
#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <set>
#include <sstream>

#include "base/files.h"
#include "base/finding.h"
#include "base/yaml.h"

namespace gpusetup {
namespace {

constexpr std::size_t max_bytes = std::size_t{256} << 10;
constexpr std::size_t max_depth = 16;
constexpr std::size_t max_values = 20'000;

[[noreturn]] void refuse_yaml(const std::string& place, const std::string& cause,
                              const std::string& remedy) {
  fail(Exit::bad_input, {.code = "bad-yaml",
                         .summary = place + ": cannot be read",
                         .cause = cause,
                         .remedy = remedy});
}

[[noreturn]] void refuse_size(const std::string& place, const std::string& limit) {
  refuse_yaml(place, "it is past the limit of " + limit, "check that this is the right file");
}

/// Builds the tree from parser events, where aliases and nesting can be counted as they come.
class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::string file_name, RepeatedKeys repeated)
      : file_name_(std::move(file_name)), repeated_(repeated) {}

  [[nodiscard]] YamlNode root() const { return root_; }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add({.place = place(mark)}, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) {
      refuse_yaml(place(mark), "an alias refers to what contains it", "write the values out");
    }
    spend(found->second, open_.size());
    add(found->second, YAML::NullAnchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    if (!is_utf8(value)) {
      refuse_yaml(place(mark),
                  "it is not UTF-8, or a backslash between double quotes was read as an escape",
                  "save the file as UTF-8, and put a path with backslashes in single quotes");
    }
    add({.kind = YamlNode::Kind::text, .value = value, .place = place(mark)}, anchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(YamlNode::Kind::list, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(YamlNode::Kind::map, mark, anchor);
  }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    YamlNode node;
    YAML::anchor_t anchor;
    std::optional<YamlNode> pending_key;
    std::set<std::string> keys;
  };

  [[nodiscard]] std::string place(const YAML::Mark& mark) const {
    return fmt::format("{}:{}", file_name_, mark.line + 1);
  }

  /// Counts what an alias expands to against the same limits as written text.
  void spend(const YamlNode& node, std::size_t depth) {
    aliased_bytes_ += node.key.size() + node.value.size();
    if (aliased_bytes_ > max_bytes) refuse_size(node.place, "256 KiB, with aliases written out");
    check_limits(node.place, depth);
    for (const YamlNode& child : node.children) spend(child, depth + 1);
  }

  void check_limits(const std::string& where, std::size_t depth) {
    if (depth > max_depth) refuse_size(where, fmt::format("{} levels of nesting", max_depth));
    if (++values_ > max_values) refuse_size(where, fmt::format("{} values", max_values));
  }

  void open(YamlNode::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    check_limits(place(mark), open_.size() + 1);
    open_.push_back({.node = {.kind = kind, .place = place(mark)}, .anchor = anchor});
  }

  void close() {
    Open finished = std::move(open_.back());
    open_.pop_back();
    add(std::move(finished.node), finished.anchor);
  }

  void add(YamlNode node, YAML::anchor_t anchor) {
    check_limits(node.place, open_.size());
    if (anchor != YAML::NullAnchor) anchored_[anchor] = node;
    if (open_.empty()) {
      set_root(std::move(node));
    } else if (open_.back().node.kind == YamlNode::Kind::list) {
      open_.back().node.children.push_back(std::move(node));
    } else {
      add_to_map(open_.back(), std::move(node));
    }
  }

  void set_root(YamlNode node) {
    if (root_.kind == YamlNode::Kind::empty) {
      root_ = std::move(node);
    } else if (node.kind != YamlNode::Kind::empty) {
      refuse_yaml(node.place, "a second document starts here, or the indentation goes back",
                  "keep one document in a file, with its keys in one column");
    }
  }

  void add_to_map(Open& map, YamlNode node) const {
    if (!map.pending_key) {
      map.pending_key = std::move(node);
      return;
    }
    node.key = map.pending_key->value;
    node.place = map.pending_key->place;
    map.pending_key.reset();
    if (!map.keys.insert(node.key).second) {
      if (repeated_ == RepeatedKeys::first_counts) return;
      node.refuse("it is given twice", "keep one of the two");
    }
    if (node.kind == YamlNode::Kind::list) {
      for (YamlNode& item : node.children) item.key = node.key;
    }
    map.node.children.push_back(std::move(node));
  }

  std::string file_name_;
  RepeatedKeys repeated_;
  YamlNode root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, YamlNode> anchored_;
  std::size_t values_ = 0;
  std::size_t aliased_bytes_ = 0;
};

/// yaml-cpp has one message for many mistakes, and often reports the line after the mistake.
[[noreturn]] void explain(const YAML::Exception& error, const std::string& bytes,
                          const std::string& file_name) {
  std::istringstream lines(bytes);
  std::string line;
  for (int number = 1; number <= error.mark.line + 1 && std::getline(lines, line); ++number) {
    const std::string place = fmt::format("{}:{}", file_name, number);
    line = line.substr(0, line.find('#'));
    if (trim(line).empty()) continue;
    if (has(line.substr(0, line.find_first_not_of(" \t")), "\t")) {
      refuse_yaml(place, "the line is indented with a tab", "indent with spaces");
    }
    const bool is_plain = has(line, ": ") || has(line, "://") || trim(line).ends_with(':');
    if (const std::string hint = colon_hint(line);
        !is_plain && !hint.empty() && number >= error.mark.line) {
      refuse_yaml(place, hint, "write `key: value`");
    }
    if (number == error.mark.line + 1 && has(line, ": >")) {
      refuse_yaml(place, "a value that starts with `>` needs quotes", "write it like `'>=12.1'`");
    }
  }
  refuse_yaml(fmt::format("{}:{}", file_name, error.mark.line + 1), error.msg,
              has(error.msg, "escape") || has(error.msg, "hex")
                  ? "put a path with backslashes in single quotes"
                  : "check this line and the one above: `key: value`, with a space after the "
                    "colon, and every quote and bracket closed");
}

}  // namespace

YamlNode parse_yaml(const std::string& bytes, const std::string& file_name, RepeatedKeys repeated) {
  if (bytes.size() > max_bytes) refuse_size(file_name, "256 KiB");
  TreeBuilder builder(file_name, repeated);
  // YAML allows a lone carriage return to end a line, but yaml-cpp does not.
  std::istringstream stream(has(bytes, "\n") ? bytes : replace_all(bytes, "\r", "\n"));
  try {
    YAML::Parser parser(stream);
    // Bounded, because a stray comma makes yaml-cpp report empty documents for ever.
    for (int documents = 0; documents < 4 && parser.HandleNextDocument(builder); ++documents) {
    }
  } catch (const YAML::Exception& error) {
    explain(error, bytes, file_name);
  }
  YamlNode root = builder.root();
  if (root.place.empty()) root.place = file_name;
  return root;
}

YamlNode load_yaml(const fs::path& file, RepeatedKeys repeated) {
  std::string bytes;
  try {
    read_blocks(file, [&](std::string_view block) {
      bytes += block;
      if (bytes.size() > max_bytes) refuse_size(file.string(), "256 KiB");
    });
  } catch (const fs::filesystem_error& error) {
    fail(Exit::bad_input, {.code = "unreadable-file",
                           .summary = fmt::format("cannot read `{}`", file.string()),
                           .cause = error.code().message(),
                           .remedy = "check the path"});
  }
  return parse_yaml(bytes, file.string(), repeated);
}

std::string yaml_scalar(const std::string& text) {
  YAML::Emitter emitter;
  emitter << YAML::Flow << YAML::BeginSeq << text << YAML::EndSeq;
  const std::string list = emitter.c_str();
  return list.substr(1, list.size() - 2);
}

}  // namespace gpusetup
