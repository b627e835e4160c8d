#pragma once

#include "check/query.h"
#include "resolve/nearest.h"

namespace gpusetup {

struct Verdict {
  Findings findings;
  Versions stack;  ///< The versions in the query, and those chosen to go with them.

  [[nodiscard]] bool fails() const { return count(findings, Severity::error) > 0; }
  /// works, risky or fails.
  [[nodiscard]] std::string word() const;
};

/// Judges what the query names. For anything that it leaves out, some choice must work.
[[nodiscard]] Verdict judge(const Query& query, const Catalog& catalog);

/// What to change in a query that fails, including a profiler or a Java that does not work.
[[nodiscard]] std::optional<Nearest> find_nearest(const Query& query, const Catalog& catalog);

}  // namespace gpusetup
