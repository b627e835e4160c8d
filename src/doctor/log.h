// Finds the catalog's known errors in a log.
#pragma once

#include <map>
#include <string_view>

#include "base/finding.h"
#include "catalog/catalog.h"

namespace gpusetup {

/// Takes a log of any length, a block at a time, and keeps little of it.
class LogReader {
 public:
  explicit LogReader(const Catalog& catalog) : catalog_(catalog) {}

  void add(std::string_view bytes);
  /// Ends the log and returns its findings, errors first.
  [[nodiscard]] Findings finish();

 private:
  void search(bool is_last);
  void search_for(const Diagnosis& diagnosis, const std::string& cue, std::size_t end);

  const Catalog& catalog_;
  std::string text_;
  std::size_t searched_ = 0;  ///< How much of `text_` is kept only as context.
  bool in_escape_ = false;
  std::map<const Diagnosis*, std::vector<Strings>> matches_;  ///< The captures of each match.
};

/// The known errors in a file, or with the name `-` in standard input.
[[nodiscard]] Findings read_log(const std::string& name, const Catalog& catalog);

}  // namespace gpusetup
