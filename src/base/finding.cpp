#include "base/finding.h"

#include <algorithm>

namespace gpusetup {

std::string_view to_string(Severity severity) {
  if (severity == Severity::error) return "error";
  return severity == Severity::warning ? "warning" : "note";
}

int count(const Findings& findings, Severity severity) {
  return static_cast<int>(std::ranges::count(findings, severity, &Finding::severity));
}

Finding as_warning(Finding finding) {
  finding.severity = Severity::warning;
  return finding;
}

void fail(Exit exit, Finding finding) { throw Failure(exit, {std::move(finding)}); }

}  // namespace gpusetup
