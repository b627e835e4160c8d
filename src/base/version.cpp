#include "base/version.h"

#include <algorithm>

#include "base/text.h"

namespace gpusetup {

Version::Version(std::vector<int> parts) : parts_(std::move(parts)) {
  for (const int number : parts_) text_ += (text_.empty() ? "" : ".") + std::to_string(number);
}

std::optional<Version> Version::parse(std::string_view text) {
  constexpr std::uint64_t largest_part = 999'999'999;
  if (text.starts_with('v') || text.starts_with('V')) text.remove_prefix(1);
  Version version;
  version.text_ = text;
  version.parts_.reserve(4);
  while (true) {
    const std::size_t dot = text.find('.');
    const auto number = parse_number(text.substr(0, dot));
    if (!number || *number > largest_part) return std::nullopt;
    version.parts_.push_back(static_cast<int>(*number));
    if (dot == std::string_view::npos) return version;
    text.remove_prefix(dot + 1);
  }
}

std::optional<Version> Version::leading(std::string_view text) {
  text = text.substr(0, text.find_first_not_of("0123456789."));
  if (text.ends_with('.')) text.remove_suffix(1);
  return parse(text);
}

Version Version::first(std::size_t count) const {
  std::vector<int> parts = parts_;
  parts.resize(std::min(count, parts.size()));
  return Version(std::move(parts));
}

Version Version::successor() const {
  std::vector<int> parts = parts_;
  if (!parts.empty()) ++parts.back();
  return Version(std::move(parts));
}

std::weak_ordering operator<=>(const Version& left, const Version& right) {
  for (std::size_t index = 0; index < std::max(left.size(), right.size()); ++index) {
    if (left.part(index) != right.part(index)) return left.part(index) <=> right.part(index);
  }
  return std::weak_ordering::equivalent;
}

std::string join(const std::vector<Version>& versions) {
  Strings texts;
  for (const Version& version : versions) texts.push_back(version.text());
  return join(texts);
}

VersionRange::VersionRange(const Version& first, const Version& last)
    : from_(first),
      below_(last.successor()),
      text_(first == last ? first.text() : first.text() + " to " + last.text()) {}

std::optional<VersionRange> VersionRange::parse(std::string_view text) {
  // Most ranges are one version, and reading the catalog is most of what a short command does.
  if (const auto version = Version::parse(text); version && version->text() == text) {
    return VersionRange(*version);
  }
  VersionRange range;
  range.text_ = trim(text);
  if (lower(range.text_) == "latest") return range;
  const Strings comparisons = split(text, ",");
  // Two bare numbers, as in "10,0", are a decimal comma and not a range.
  const auto is_bare = [](const std::string& piece) { return Version::parse(piece).has_value(); };
  if (comparisons.size() > 1 && std::ranges::any_of(comparisons, is_bare)) return std::nullopt;
  for (const std::string& comparison : comparisons) {
    if (!range.narrow(comparison)) return std::nullopt;
  }
  if (comparisons.empty()) return std::nullopt;
  return range;
}

bool VersionRange::narrow(std::string_view comparison) {
  const std::string_view sign = comparison.substr(0, comparison.find_first_not_of("<>="));
  std::string_view number = trim(comparison.substr(sign.size()));
  if (number.ends_with(".*") || number.ends_with(".x")) number.remove_suffix(2);
  const auto version = Version::parse(number);
  if (!version) return false;

  VersionRange limit;
  if (sign.empty() || sign == "=" || sign == "==") {
    limit = VersionRange(*version);
  } else if (sign == ">=" || sign == ">") {
    limit.from_ = sign == ">" ? version->successor() : *version;
  } else if (sign == "<=" || sign == "<") {
    limit.below_ = sign == "<" ? *version : version->successor();
  } else {
    return false;
  }
  const VersionRange narrowed = intersection(limit);
  from_ = narrowed.from_;
  below_ = narrowed.below_;
  return true;
}

bool VersionRange::admits(const Version& version) const {
  if (below_ && (version >= *below_ || (from_ && *from_ >= *below_))) return false;
  if (!from_) return true;
  for (std::size_t index = 0; index < version.size(); ++index) {
    if (version.part(index) != from_->part(index)) return version.part(index) > from_->part(index);
  }
  return true;
}

bool VersionRange::overlaps(const VersionRange& other) const {
  const auto starts_before_end = [](const VersionRange& starting, const VersionRange& ending) {
    return !starting.from_ || !ending.below_ || *starting.from_ < *ending.below_;
  };
  return starts_before_end(*this, other) && starts_before_end(other, *this) &&
         starts_before_end(*this, *this) && starts_before_end(other, other);
}

bool VersionRange::spans_lines() const {
  return !from_ || !below_ || *below_ > Version({from_->part(0), from_->part(1) + 1});
}

VersionRange VersionRange::intersection(const VersionRange& other) const {
  VersionRange both = *this;
  if (other.from_ && (!from_ || *other.from_ > *from_)) both.from_ = other.from_;
  if (other.below_ && (!below_ || *other.below_ < *below_)) both.below_ = other.below_;
  if (both.bounds() == bounds()) return *this;
  both.text_ = both.bounds() == other.bounds() ? other.text_ : both.bounds();
  return both;
}

std::string VersionRange::bounds() const {
  Strings limits;
  if (from_) limits.push_back(">=" + from_->text());
  if (below_) limits.push_back("<" + below_->text());
  return join(limits, ",");
}

}  // namespace gpusetup
