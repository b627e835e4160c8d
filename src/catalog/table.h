// The catalog's file format: tab-separated, with a header row, `#` comments and `-` for unknown.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "base/version.h"

namespace gpusetup {

/// One row, read by column name. A column that the file lacks reads as unknown. Asking for a value
/// that is malformed, or required and unknown, fails with the file and line.
class TableRow {
 public:
  using Cells = std::vector<std::string_view>;
  TableRow(const std::string& file, int line, const Cells& header, const Cells& cells)
      : file_(file), line_(line), header_(header), cells_(cells) {}

  [[nodiscard]] std::string text(std::string_view column) const {
    return std::string(cell(column));
  }
  [[nodiscard]] std::string required(std::string_view column) const;
  [[nodiscard]] bool flag(std::string_view column) const;
  [[nodiscard]] Strings list(std::string_view column) const { return split(cell(column), ","); }
  [[nodiscard]] Version version(std::string_view column) const;
  [[nodiscard]] std::optional<Version> optional_version(std::string_view column) const;
  [[nodiscard]] std::vector<Version> versions(std::string_view column) const;
  /// An unknown cell gives the range of all versions.
  [[nodiscard]] VersionRange range(std::string_view column) const;

  [[noreturn]] void refuse(std::string_view column, std::string_view expected) const;

 private:
  [[nodiscard]] std::string_view cell(std::string_view column) const;

  const std::string& file_;
  int line_;
  const Cells& header_;
  const Cells& cells_;
};

/// The names in the header row.
[[nodiscard]] Strings table_columns(std::string_view text);
/// Calls `read` for each row. A column that is not among `columns` is refused.
void read_table(std::string_view text, const std::string& file, const Strings& columns,
                const std::function<void(const TableRow&)>& read);

}  // namespace gpusetup
