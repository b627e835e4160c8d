#include "base/programs.h"

#include <fmt/core.h>

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"

namespace gpusetup {
namespace {

std::string describe_end(const platform::Outcome& outcome) {
  using End = platform::Outcome::End;
  switch (outcome.end) {
    case End::exited:
      return fmt::format("it exited with code {}", outcome.code);
    case End::crashed:
      return fmt::format("it was ended by signal {}", outcome.code);
    case End::timed_out:
      return "it ran past its time limit";
    case End::not_started:
      break;
  }
  return "it could not be started";
}

}  // namespace

std::optional<fs::path> find_program(const std::string& name, const Variables& environment) {
  if (has(name, "/")) return name;
  for (const std::string& folder : split(value_of(environment, "PATH"), ":")) {
    const fs::path candidate = fs::path(folder) / name;
    std::error_code unreadable;
    const fs::file_status status = fs::status(candidate, unreadable);
    if (fs::is_regular_file(status) &&
        (status.permissions() & fs::perms::owner_exec) != fs::perms::none) {
      return fs::absolute(candidate);
    }
  }
  return std::nullopt;
}

std::string describe_failure(const platform::Outcome& outcome) {
  const std::string said = last_lines(outcome.output + "\n" + outcome.errors, 12);
  return describe_end(outcome) + (said.empty() ? "" : ":\n" + said);
}

}  // namespace gpusetup
