#include "catalog/table.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/finding.h"

namespace gpusetup {
namespace {

[[noreturn]] void refuse_line(const std::string& file, int line, const std::string& cause,
                              const std::string& remedy) {
  fail(Exit::bad_input, {.code = "bad-catalog",
                         .summary = fmt::format("{}:{}: cannot use this catalog row", file, line),
                         .cause = cause,
                         .remedy = remedy});
}

/// Walks the lines that are neither blank nor comments.
class RowReader {
 public:
  explicit RowReader(std::string_view text) : rest_(text) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
  }

  bool next(TableRow::Cells& cells) {
    while (!rest_.empty()) {
      std::string_view row = take(rest_, '\n');
      ++line_;
      if (trim(row).empty() || row.starts_with('#') || row.starts_with("\"#")) continue;
      cells.clear();
      row = row.substr(0, row.find_last_not_of(" \t\r") + 1);
      while (!row.empty()) cells.push_back(unquoted(trim(take(row, '\t'))));
      return true;
    }
    return false;
  }

  [[nodiscard]] int line() const { return line_; }

 private:
  static std::string_view take(std::string_view& text, char separator) {
    const std::string_view piece = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(piece.size() + 1, text.size()));
    return piece;
  }

  /// Spreadsheets put quotes round a cell that has a comma.
  static std::string_view unquoted(std::string_view cell) {
    const bool quoted = cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
    return quoted ? cell.substr(1, cell.size() - 2) : cell;
  }

  std::string_view rest_;
  int line_ = 0;
};

}  // namespace

std::string_view TableRow::cell(std::string_view column) const {
  const auto index = static_cast<std::size_t>(std::ranges::find(header_, column) - header_.begin());
  if (index >= cells_.size() || cells_[index] == "-") return {};
  return cells_[index];
}

void TableRow::refuse(std::string_view column, std::string_view expected) const {
  refuse_line(file_, line_,
              fmt::format("column `{}` must hold {}, not `{}`", column, expected, cell(column)),
              "correct the cell; cells are separated by single tabs");
}

std::string TableRow::required(std::string_view column) const {
  if (cell(column).empty()) refuse(column, "a value");
  return text(column);
}

bool TableRow::flag(std::string_view column) const {
  const std::string value = lower(cell(column));
  if (!value.empty() && value != "yes" && value != "no") refuse(column, "`yes` or `no`");
  return value == "yes";
}

Version TableRow::version(std::string_view column) const {
  auto parsed = Version::parse(cell(column));
  if (!parsed) refuse(column, "a version");
  return std::move(*parsed);
}

std::optional<Version> TableRow::optional_version(std::string_view column) const {
  if (cell(column).empty()) return std::nullopt;
  return version(column);
}

std::vector<Version> TableRow::versions(std::string_view column) const {
  std::vector<Version> result;
  for (const std::string& item : list(column)) {
    auto parsed = Version::parse(item);
    if (!parsed) refuse(column, "versions separated by commas");
    result.push_back(std::move(*parsed));
  }
  return result;
}

VersionRange TableRow::range(std::string_view column) const {
  if (cell(column).empty()) return {};
  auto parsed = VersionRange::parse(cell(column));
  if (!parsed) refuse(column, "a version or a range");
  return std::move(*parsed);
}

Strings table_columns(std::string_view text) {
  TableRow::Cells header;
  RowReader(text).next(header);
  return {header.begin(), header.end()};
}

void read_table(std::string_view text, const std::string& file, const Strings& columns,
                const std::function<void(const TableRow&)>& read) {
  RowReader reader(text);
  TableRow::Cells header;
  reader.next(header);
  for (std::string_view& name : header) {
    const auto known = std::ranges::find(columns, lower(name));
    if (known == columns.end()) {
      refuse_line(file, reader.line(), fmt::format("there is no column `{}`", name.substr(0, 60)),
                  fmt::format("did you mean `{}`? The file must be UTF-8, with tabs between cells",
                              nearest_spelling(name, columns)));
    }
    name = *known;
  }
  TableRow::Cells cells;
  while (reader.next(cells)) {
    if (cells.size() > header.size()) {
      refuse_line(file, reader.line(),
                  fmt::format("it has {} cells under {} columns", cells.size(), header.size()),
                  "separate cells by single tabs");
    }
    read(TableRow(file, reader.line(), header, cells));
  }
}

}  // namespace gpusetup
