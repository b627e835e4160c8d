#pragma once

#include <compare>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpusetup {

/// Dotted numbers, compared part by part: 3.10 is newer than 3.9, and 10 equals 10.0.
class Version {
 public:
  Version() = default;
  explicit Version(std::vector<int> parts);

  /// Accepts "10.0" and "v10.0", and nothing after the numbers.
  [[nodiscard]] static std::optional<Version> parse(std::string_view text);
  /// The numbers that a package's version starts with: 2.5.1 of "2.5.1+cu121".
  [[nodiscard]] static std::optional<Version> leading(std::string_view text);

  /// The version as it was written, so that driver 470.82.01 keeps its zero.
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] std::size_t size() const { return parts_.size(); }
  [[nodiscard]] int part(std::size_t index) const {
    return index < parts_.size() ? parts_[index] : 0;
  }

  [[nodiscard]] Version first(std::size_t count) const;
  /// Major and minor: 12.9 of 12.9.1.
  [[nodiscard]] Version line() const { return first(2); }
  /// The lowest version above all versions that start with this one: 2.1 for 2.0.
  [[nodiscard]] Version successor() const;
  /// Compares only the parts that are known, so that branch 580 reaches 580.65.06.
  [[nodiscard]] bool reaches(const Version& minimum) const {
    return *this >= minimum.first(size());
  }

  friend std::weak_ordering operator<=>(const Version& left, const Version& right);
  friend bool operator==(const Version& left, const Version& right) {
    return std::is_eq(left <=> right);
  }

 private:
  std::vector<int> parts_;
  std::string text_;
};

[[nodiscard]] std::string join(const std::vector<Version>& versions);

/// Component name to version, as text: a package's version may carry a suffix.
using Versions = std::map<std::string, std::string>;

/// The versions that a recipe or the catalog allows. A version always stands for every version that
/// starts with it, in comparisons too: "2.0" admits 2.0.4, and so does "<=2.0".
class VersionRange {
 public:
  /// Admits everything.
  VersionRange() = default;
  explicit VersionRange(const Version& version) : VersionRange(version, version) {}
  VersionRange(const Version& first, const Version& last);

  /// Accepts "latest", "2.0", "2.0.*", "2.x" and comparisons such as ">=12.1,<13".
  [[nodiscard]] static std::optional<VersionRange> parse(std::string_view text);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::optional<Version>& from() const { return from_; }
  [[nodiscard]] const std::optional<Version>& below() const { return below_; }

  /// Whether any version that starts with `version` is in the range.
  [[nodiscard]] bool admits(const Version& version) const;
  [[nodiscard]] bool overlaps(const VersionRange& other) const;
  /// Whether the range covers more than one minor release, such as both 12.1 and 12.2.
  [[nodiscard]] bool spans_lines() const;
  [[nodiscard]] VersionRange intersection(const VersionRange& other) const;
  /// The range as ">=2.0,<2.1", which pip and conda both read; empty if it admits everything.
  [[nodiscard]] std::string bounds() const;

 private:
  bool narrow(std::string_view comparison);

  std::optional<Version> from_;
  std::optional<Version> below_;
  std::string text_ = "latest";
};

}  // namespace gpusetup
