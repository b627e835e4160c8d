#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

namespace gpusetup {

/// A table that is parsed on first use, which must not happen on two threads at once. Most commands
/// need few of the large tables, and parsing them all would take most of the run time. Copies of a
/// table share its rows until one copy is edited.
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
