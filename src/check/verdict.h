#pragma once

#include "check/query.h"
#include "resolve/nearest.h"

namespace gpusetup {

struct Verdict {
  Findings findings;
  Versions stack;  ///< What was given, with what was chosen for it.

  [[nodiscard]] bool fails() const { return count(findings, Severity::error) > 0; }
  /// works, risky or fails.
  [[nodiscard]] std::string word() const;
};

/// Judges what is given. For what is not, it is enough that some choice works.
[[nodiscard]] Verdict judge(const Query& query, const Catalog& catalog);

/// For a query that fails: what to change. A profiler or Java that will not do is changed too.
[[nodiscard]] std::optional<Nearest> find_nearest(const Query& query, const Catalog& catalog);

}  // namespace gpusetup
