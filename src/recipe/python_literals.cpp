#include "recipe/python_literals.h"

#include <algorithm>
#include <cctype>

#include "base/collections.h"
#include "base/text.h"

namespace gpusetup {
namespace {

using Tokens = std::vector<PythonSource::Token>;

bool is_of_identifier(char letter) {
  return letter == '_' || std::isalnum(static_cast<unsigned char>(letter)) != 0;
}

/// The position after the string that starts at `start`, and its content.
std::pair<std::size_t, std::string> read_python_string(const std::string& text, std::size_t start) {
  const std::string triple(3, text[start]);
  const std::string quote = text.compare(start, 3, triple) == 0 ? triple : triple.substr(0, 1);
  std::string content;
  std::size_t at = start + quote.size();
  for (; at < text.size() && text.compare(at, quote.size(), quote) != 0; ++at) {
    const bool is_escape = text[at] == '\\' && at + 1 < text.size();
    if (is_escape) ++at;
    content += is_escape && text[at] == 'n' ? '\n' : text[at];
  }
  return {std::min(at + quote.size(), text.size()), content};
}

/// Evaluates literals, names and `+`. Anything else makes the value incomplete.
class Evaluator {
 public:
  explicit Evaluator(const Tokens& tokens) : tokens_(tokens) {}

  [[nodiscard]] bool is(std::size_t at, std::string_view text) const {
    return at < tokens_.size() && !tokens_[at].is_string && tokens_[at].text == text;
  }

  PythonValue expression(std::size_t& at) {
    constexpr int deepest = 32;
    if (at >= tokens_.size()) return {.is_whole = false};
    const std::size_t start = at;
    PythonValue value{.line = tokens_[at].line, .is_whole = false};
    if (++nesting_ <= deepest && --budget_ > 0) {
      value = term(at);
      while (is(at, "+")) add(value, term(++at));
    }
    --nesting_;
    for (at = std::max(at, start + 1); !ends_expression(at, tokens_[start].depth); ++at) {
      value.is_whole = false;
      value.text.reset();
    }
    return value;
  }

 private:
  static void add(PythonValue& value, const PythonValue& more) {
    value.is_whole = value.is_whole && more.is_whole;
    value.text = value.text && more.text ? std::optional(*value.text + *more.text) : std::nullopt;
    append(value.items, more.items);
  }

  [[nodiscard]] bool ends_expression(std::size_t at, int depth) const {
    if (at >= tokens_.size() || tokens_[at].depth < depth) return true;
    if (tokens_[at].depth > depth) return false;
    if (depth == 0) return tokens_[at].line > tokens_[at - 1].line;
    return is(at, ",") || is(at, ":") || is(at, ")") || is(at, "]") || is(at, "}");
  }

  PythonValue term(std::size_t& at) {
    if (at >= tokens_.size()) return {.is_whole = false};
    const PythonSource::Token& token = tokens_[at];
    if (token.is_string) {
      PythonValue value{.text = "", .line = token.line};
      while (at < tokens_.size() && tokens_[at].is_string) *value.text += tokens_[at++].text;
      return value;
    }
    if (is(at, "dict") && is(at + 1, "(")) return collection(++at);
    if (is(at, "[") || is(at, "(") || is(at, "{")) return collection(at);
    ++at;
    return variable(token.text, at - 1);
  }

  PythonValue collection(std::size_t& at) {
    PythonValue value{.line = tokens_[at].line};
    const bool is_parenthesis = is(at, "(");
    const int inside = tokens_[at++].depth + 1;
    while (at < tokens_.size() && tokens_[at].depth >= inside && !is(at, "]") && !is(at, ")") &&
           !is(at, "}")) {
      std::string key;
      if (is(at + 1, ":") || is(at + 1, "=")) {
        key = tokens_[at].text;
        at += 2;
      }
      PythonValue& item = value.items.emplace_back(expression(at));
      item.key = key;
      // One computed entry of a dictionary says nothing about the others.
      value.is_whole = value.is_whole && (item.is_whole || !key.empty());
      if (is(at, ",") || is(at, ":")) ++at;
    }
    ++at;
    const bool is_grouping =
        is_parenthesis && value.items.size() == 1 && value.items[0].key.empty();
    return is_grouping ? PythonValue(value.items.front()) : value;
  }

  /// A variable is whole if it is assigned once, and not changed before this use.
  PythonValue variable(const std::string& name, std::size_t use) {
    PythonValue value{.line = tokens_[use].line, .is_whole = false};
    int changes = 0;
    for (std::size_t at = 0; at < use; ++at) {
      if (tokens_[at].depth > 0 || !is(at, name) || (at > 0 && is(at - 1, "."))) continue;
      if (is(at + 1, "=") && changes == 0) {
        std::size_t start = at + 2;
        value = expression(start);
      }
      if (is(at + 1, "=") || is(at + 1, "+") || is(at + 1, ".") || is(at + 1, "[")) ++changes;
    }
    value.is_whole = value.is_whole && changes == 1;
    return value;
  }

  const Tokens& tokens_;
  int nesting_ = 0;
  int budget_ = 5000;  ///< Variables that name each other could take exponential time.
};

}  // namespace

PythonSource::PythonSource(const std::string& text) {
  constexpr std::size_t most_tokens = 100'000;
  int line = 1;
  int depth = 0;
  for (std::size_t at = 0; at < text.size() && tokens_.size() < most_tokens;) {
    const char letter = text[at];
    std::size_t end = at + 1;
    if (letter == '#') {
      end = std::min(text.find('\n', at), text.size());
    } else if (letter == '"' || letter == '\'') {
      const auto [after, content] = read_python_string(text, at);
      tokens_.push_back({content, true, line, depth});
      end = after;
    } else if (std::isspace(static_cast<unsigned char>(letter)) == 0 && letter != '\\') {
      while (end < text.size() &&
             (letter == '=' ? text[end] == '='
                            : is_of_identifier(letter) && is_of_identifier(text[end]))) {
        ++end;
      }
      tokens_.push_back({text.substr(at, end - at), false, line, depth});
      if (has("([{", tokens_.back().text)) ++depth;
      if (has(")]}", tokens_.back().text)) depth = std::max(depth - 1, 0);
    }
    line += static_cast<int>(std::ranges::count(std::string_view(text).substr(at, end - at), '\n'));
    at = end;
  }
}

std::optional<PythonValue> PythonSource::value_of(const std::string& name) const {
  Evaluator evaluator(tokens_);
  for (std::size_t at = tokens_.size(); at-- > 0;) {
    if (tokens_[at].text != name || !evaluator.is(at + 1, tokens_[at].is_string ? ":" : "=")) {
      continue;
    }
    at += 2;
    return evaluator.expression(at);
  }
  return std::nullopt;
}

std::optional<PythonValue> PythonSource::setup_argument(const std::string& name) const {
  Evaluator evaluator(tokens_);
  std::optional<PythonValue> found;
  for (std::size_t call = 0; call < tokens_.size(); ++call) {
    if (!evaluator.is(call, "setup") || !evaluator.is(call + 1, "(")) continue;
    const int inside = tokens_[call].depth + 1;
    for (call += 2; call < tokens_.size() && tokens_[call].depth >= inside; ++call) {
      if (tokens_[call].depth == inside && evaluator.is(call, name) &&
          evaluator.is(call + 1, "=")) {
        std::size_t start = call + 2;
        found = evaluator.expression(start);
      }
    }
  }
  return found;
}

std::vector<PythonValue> PythonSource::strings() const {
  std::vector<PythonValue> values;
  for (const Token& token : tokens_) {
    if (token.is_string) values.push_back({.text = token.text, .line = token.line});
  }
  return values;
}

bool PythonSource::imports(const std::string& module) const {
  const Evaluator evaluator(tokens_);
  for (std::size_t at = 0; at < tokens_.size(); ++at) {
    if ((evaluator.is(at, "import") || evaluator.is(at, "from")) && evaluator.is(at + 1, module)) {
      return true;
    }
  }
  return false;
}

}  // namespace gpusetup
