// Environment markers (PEP 508). `plan` cannot ask uv, and must know which `torch` line counts.
#include <map>

#include "base/collections.h"
#include "recipe/requirement.h"

namespace gpusetup {
namespace {

using Truth = std::optional<bool>;

std::map<std::string, std::string> marker_values(Platform platform) {
  const bool is_arm = platform.arch == Arch::aarch64;
  Strings values = {"linux", "Linux", "posix", is_arm ? "aarch64" : "x86_64"};
  if (platform.os == Os::windows) values = {"win32", "Windows", "nt", is_arm ? "ARM64" : "AMD64"};
  if (platform.os == Os::macos) values = {"darwin", "Darwin", "posix", is_arm ? "arm64" : "x86_64"};
  return {{"sys_platform", values[0]},
          {"platform_system", values[1]},
          {"os_name", values[2]},
          {"platform_machine", values[3]},
          {"implementation_name", "cpython"},
          {"platform_python_implementation", "CPython"}};
}

/// Each string keeps its opening quote, which tells it from a name.
Strings marker_tokens(const std::string& marker) {
  Strings tokens;
  for (std::size_t at = 0; at < marker.size();) {
    const char letter = marker[at];
    std::size_t end = at + 1;
    if (letter == '"' || letter == '\'') {
      end = std::min(marker.find(letter, end), marker.size());
      tokens.push_back("'" + marker.substr(at + 1, end - at - 1));
      at = end + 1;
      continue;
    }
    if (has("<>=!~", std::string(1, letter))) {
      end = marker.find_first_not_of("<>=!~", at);
    } else if (letter != '(' && letter != ')' && letter != ' ' && letter != '\t') {
      end = marker.find_first_of("<>=!~()'\" \t", at);
    }
    if (letter != ' ' && letter != '\t') tokens.push_back(marker.substr(at, end - at));
    at = end;
  }
  return tokens;
}

class MarkerReader {
 public:
  MarkerReader(const std::string& marker, Platform platform)
      : tokens_(marker_tokens(marker)), values_(marker_values(platform)) {}

  Truth read() {
    const Truth truth = either();
    return next_ == tokens_.size() ? truth : std::nullopt;
  }

 private:
  std::string take() { return next_++ < tokens_.size() ? tokens_[next_ - 1] : ""; }
  bool takes(const char* token) {
    const bool is_next = next_ < tokens_.size() && tokens_[next_] == token;
    if (is_next) ++next_;
    return is_next;
  }

  /// `decisive` is the value that settles the whole: true for `or`, false for `and`.
  static Truth combine(Truth left, Truth right, bool decisive) {
    if (left == decisive || right == decisive) return decisive;
    return left && right ? Truth(!decisive) : std::nullopt;
  }
  Truth either() {
    Truth truth = both();
    while (takes("or")) truth = combine(truth, both(), true);
    return truth;
  }
  Truth both() {
    Truth truth = comparison();
    while (takes("and")) truth = combine(truth, comparison(), false);
    return truth;
  }

  std::optional<std::string> value() {
    const std::string token = take();
    if (token.starts_with('\'')) return token.substr(1);
    const auto found = values_.find(replace_all(token, ".", "_"));
    return found == values_.end() ? std::nullopt : std::optional(found->second);
  }

  Truth comparison() {
    if (takes("(")) {
      const Truth truth = either();
      return takes(")") ? truth : std::nullopt;
    }
    const auto left = value();
    const bool is_negated = takes("not");
    const std::string sign = take();
    const auto right = value();
    if (!left || !right) return std::nullopt;
    if (sign == "in") return has(*right, *left) != is_negated;
    if (sign == "==" || sign == "!=") return (*left == *right) == (sign == "==");
    return std::nullopt;
  }

  Strings tokens_;
  std::map<std::string, std::string> values_;
  std::size_t next_ = 0;
};

}  // namespace

std::optional<bool> marker_holds(const std::string& marker, Platform platform) {
  constexpr std::size_t longest = 2000;  // This bounds the depth of the recursion.
  if (marker.empty()) return true;
  return marker.size() > longest ? std::nullopt : MarkerReader(marker, platform).read();
}

}  // namespace gpusetup
