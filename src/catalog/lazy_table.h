#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

namespace gpusetup {

/// Rows that are read when they are first looked at, which must not happen on two threads at once.
/// Most commands need few of the large tables, and reading them all would be most of their time.
/// Copies of a table share its rows until one of them is edited.
template <typename Row>
class LazyTable {
 public:
  LazyTable() = default;
  explicit LazyTable(std::function<std::vector<Row>()> read) { shared_->read = std::move(read); }

  [[nodiscard]] const std::vector<Row>& rows() const {
    if (shared_->read) shared_->rows = std::exchange(shared_->read, nullptr)();
    return shared_->rows;
  }
  [[nodiscard]] std::vector<Row>& edit() {
    shared_ = std::make_shared<Shared>(Shared{nullptr, rows()});
    return shared_->rows;
  }
  [[nodiscard]] auto begin() const { return rows().begin(); }
  [[nodiscard]] auto end() const { return rows().end(); }

 private:
  struct Shared {
    std::function<std::vector<Row>()> read;
    std::vector<Row> rows;
  };
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace gpusetup
