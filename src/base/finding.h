#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <vector>

namespace gpusetup {

enum class Severity { note, warning, error };
[[nodiscard]] std::string_view to_string(Severity severity);

/// The one shape for conflicts, diagnoses and failures.
struct Finding {
  std::string code;  ///< Stable across releases; scripts may depend on it.
  Severity severity = Severity::error;
  std::string summary;  ///< What happened, or what could not be done.
  std::string cause;    ///< The facts behind it, with their values.
  std::string remedy;   ///< The next thing to try.

  friend bool operator==(const Finding&, const Finding&) = default;
};
using Findings = std::vector<Finding>;

[[nodiscard]] int count(const Findings& findings, Severity severity);

[[nodiscard]] Finding as_warning(Finding finding);

enum class Exit {
  done = 0,
  unexpected = 1,
  bad_input = 2,
  no_stack = 3,
  download = 4,
  install = 5,
  verification = 6,
  reboot = 7,
  privilege = 8,
  run_failed = 125,
};

/// Ends the command. Only `main` catches it to print it; what can be weighed against something
/// else (a conflict, a check, one attempt at a download) is returned as a value instead.
class Failure : public std::exception {
 public:
  Failure(Exit exit, Findings findings) : exit_(exit), findings_(std::move(findings)) {}

  [[nodiscard]] Exit exit() const { return exit_; }
  [[nodiscard]] const Findings& findings() const { return findings_; }
  [[nodiscard]] const char* what() const noexcept override {
    return findings_.front().summary.c_str();
  }

 private:
  Exit exit_;
  Findings findings_;
};

[[noreturn]] void fail(Exit exit, Finding finding);

}  // namespace gpusetup
