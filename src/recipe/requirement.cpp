#include "recipe/requirement.h"

#include <algorithm>
#include <cctype>

#include "base/collections.h"
#include "base/package_name.h"

namespace gpusetup {
namespace {

constexpr const char* comparison_signs = "<>=!~";

std::size_t length_of_name(const std::string& text) {
  const auto is_of_name = [](unsigned char letter) {
    return letter < 0x80 && (std::isalnum(letter) != 0 || has("._-", std::string(1, char(letter))));
  };
  return static_cast<std::size_t>(std::ranges::find_if_not(text, is_of_name) - text.begin());
}

/// ">=1.2" as ">=" and "1.2".
std::pair<std::string, std::string> split_clause(const std::string& clause) {
  const std::size_t end = std::min(clause.find_first_not_of(comparison_signs), clause.size());
  return {clause.substr(0, end), clause.substr(end)};
}

/// pip reads 2.0 as 2.0.0, where a VersionRange would read it as every 2.0.x.
Version with_three_parts(const Version& version) {
  return version.size() >= 3 ? version
                             : Version({version.part(0), version.part(1), version.part(2)});
}

VersionRange range_of_clause(const std::string& clause) {
  const auto [sign, text] = split_clause(clause);
  const auto version = Version::leading(text.starts_with('v') ? text.substr(1) : text);
  if (!version || sign == "!=") return {};
  std::string bounds = ">=" + version->text();
  if (sign == "~=" && version->size() > 1) {
    bounds += ",<=" + version->first(version->size() - 1).text();
  } else if (sign.starts_with("==")) {
    bounds = (text.ends_with('*') ? *version : with_three_parts(*version)).text();
  } else if (sign.starts_with('<')) {
    bounds = sign + (sign == "<" ? *version : with_three_parts(*version)).text();
  }
  return VersionRange::parse(bounds).value_or(VersionRange());
}

bool read_specifier(std::string text, Requirement& requirement) {
  std::erase_if(text, [](char letter) { return has(" \t()", std::string(1, letter)); });
  Strings clauses = split(text, ",");
  for (std::string& clause : clauses) {
    const auto [sign, version] = split_clause(clause);
    if (!contains(Strings{"==", "===", "!=", "~=", "<", "<=", ">", ">="}, sign) ||
        version.empty()) {
      return false;
    }
    if (const std::size_t plus = clause.find('+'); plus != std::string::npos) {
      requirement.build = lower(clause.substr(plus + 1));
      clause = (sign == "===" ? "==" : sign) + version.substr(0, version.find('+'));
    }
  }
  requirement.specifier = join(clauses, ",");
  return true;
}

std::string conda_clause_for_pip(const std::string& clause) {
  auto [sign, version] = split_clause(clause);
  const bool is_series = sign.empty() || sign == "=" || version.ends_with('*');
  version.erase(version.find_last_not_of(".*") + 1);
  if (version.empty()) return "";
  if (!sign.empty() && sign != "=" && sign != "==") return sign + version;
  // Three numbers name one release, and other indexes have nothing else that starts with them.
  const bool is_release = clause.back() != '*' && split(version, ".").size() > 2;
  return "==" + version + (is_series && !is_release ? ".*" : "");
}

/// Separates "=1.11=py38_0" and " 1.11 py38_0" into the versions and the build string.
std::pair<std::string, std::string> split_conda_build(const std::string& text) {
  std::string joined;
  for (const std::string& word : split(text, " \t")) {
    const bool continues = joined.empty() || has("<>=!~,|", joined.substr(joined.size() - 1)) ||
                           has("<>=!~,|", word.substr(0, 1));
    joined += (continues ? "" : "=") + word;
  }
  const std::size_t last = joined.rfind('=');
  if (last == std::string::npos || last == 0 || has("<>=!~,|", joined.substr(last - 1, 1))) {
    return {joined, ""};
  }
  return {joined.substr(0, last), joined.substr(last + 1)};
}

}  // namespace

std::optional<Requirement> Requirement::of_pip(const std::string& text) {
  Requirement requirement;
  // An address may hold a semicolon, so there the marker's has a space beside it.
  const std::size_t semicolon =
      has(text, "://") ? std::min(text.find(" ;"), text.find("; ")) : text.find(';');
  if (semicolon != std::string::npos) {
    requirement.marker = trim(text.substr(text.find(';', semicolon) + 1));
  }
  std::string rest(trim(text.substr(0, semicolon)));
  const std::size_t length = length_of_name(rest);
  if (length == 0 || std::isalnum(static_cast<unsigned char>(rest.front())) == 0) {
    return std::nullopt;
  }
  if (length < rest.size() && (rest[length] == ':' || rest[length] == '+') && has(rest, ":/")) {
    requirement.url = rest;
    return requirement;
  }
  requirement.name = normalized_name(rest.substr(0, length));
  rest = trim(rest.substr(length));
  if (const std::size_t end = rest.find(']'); rest.starts_with('[') && end != std::string::npos) {
    for (const std::string& extra : split(rest.substr(1, end - 1), ",")) {
      requirement.extras.push_back(normalized_name(extra));
    }
    rest = trim(rest.substr(end + 1));
  }
  if (rest.starts_with('@')) {
    requirement.url = trim(rest.substr(1));
    return requirement.url.empty() ? std::nullopt : std::optional(requirement);
  }
  return read_specifier(rest, requirement) ? std::optional(requirement) : std::nullopt;
}

std::optional<Requirement> Requirement::of_conda(const std::string& text) {
  Requirement requirement;
  std::string rest(trim(text));
  if (const std::size_t colons = rest.rfind("::"); colons != std::string::npos) {
    requirement.channel = rest.substr(0, colons);
    rest.erase(0, colons + 2);
  }
  const std::size_t length = length_of_name(rest);
  if (length == 0 || rest.starts_with('-') ||
      (length < rest.size() && !has("<>=!~ \t[", rest.substr(length, 1)))) {
    return std::nullopt;
  }
  requirement.conda_name = lower(rest.substr(0, length));
  requirement.name = normalized_name(requirement.conda_name);
  rest.erase(0, length);
  // Brackets hold further fields, of which only the version is read.
  const std::size_t bracket = rest.find('[');
  if (const std::size_t field = rest.find("version=", bracket); field != std::string::npos) {
    const Strings values = split(rest.substr(field + std::string_view("version=").size()), "'\"]");
    rest = values.empty() ? "" : values.front();
  } else {
    rest = rest.substr(0, bracket);
  }
  const auto [versions, build] = split_conda_build(rest);
  requirement.build = build;
  // Of alternatives, such as `1.2|1.3`, the last is usually the newest.
  const Strings alternatives = split(versions, "|");
  Strings clauses;
  for (const std::string& clause : split(alternatives.empty() ? "" : alternatives.back(), ",")) {
    if (std::string each = conda_clause_for_pip(clause); !each.empty()) clauses.push_back(each);
  }
  requirement.specifier = join(clauses, ",");
  return requirement;
}

VersionRange Requirement::range() const {
  const Strings clauses = split(specifier, ",");
  if (clauses.size() == 1) return range_of_clause(clauses.front());
  VersionRange all;
  for (const std::string& clause : clauses) all = all.intersection(range_of_clause(clause));
  return all;
}

bool Requirement::is_pin() const { return !range().spans_lines(); }

std::string Requirement::title() const {
  return extras.empty() ? name : name + "[" + join(extras, ",") + "]";
}

std::string Requirement::for_pip() const {
  std::string text = title() + specifier + (build.empty() ? "" : "+" + build);
  if (!url.empty()) text = name.empty() ? url : title() + " @ " + url;
  return marker.empty() ? text : text + " ; " + marker;
}

std::string Requirement::for_conda() const {
  if (build.empty()) return conda_name + specifier;
  return conda_name + (specifier.empty() ? "=*" : specifier) + "=" + build;
}

std::optional<Version> cuda_named_in(const std::string& text) {
  for (std::size_t at = text.find("cu"); at != std::string::npos; at = text.find("cu", at + 1)) {
    if (at > 0 && std::isalpha(static_cast<unsigned char>(text[at - 1])) != 0) continue;
    const std::size_t start = at + (text.compare(at, 4, "cuda") == 0 ? 4 : 2);
    const auto number = Version::leading(std::string_view(text).substr(start));
    if (!number) continue;
    const int first = number->part(0);
    if (first >= 80 && first < 200) return Version({first / 10, first % 10});
    if (first >= 8 && first < 20) return number->line();
  }
  return std::nullopt;
}

bool is_git_address(const std::string& text) { return text.starts_with("git+"); }

}  // namespace gpusetup
