#pragma once

#include <functional>
#include <utility>
#include <vector>

namespace gpusetup {

/// Rows that are read when they are first looked at, which must not happen on two threads at once.
/// Most commands need few of the large tables, and reading them all would be most of their time.
template <typename Row>
class LazyTable {
 public:
  LazyTable() = default;
  explicit LazyTable(std::function<std::vector<Row>()> read) : read_(std::move(read)) {}

  [[nodiscard]] const std::vector<Row>& rows() const { return loaded(); }
  [[nodiscard]] std::vector<Row>& rows() { return loaded(); }
  [[nodiscard]] auto begin() const { return rows().begin(); }
  [[nodiscard]] auto end() const { return rows().end(); }

 private:
  std::vector<Row>& loaded() const {
    if (read_) rows_ = std::exchange(read_, nullptr)();
    return rows_;
  }

  mutable std::function<std::vector<Row>()> read_;
  mutable std::vector<Row> rows_;
};

}  // namespace gpusetup
