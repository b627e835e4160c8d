#include "base/programs.h"

#include <fmt/core.h>

#include "base/collections.h"
#include "base/files.h"
#include "base/log.h"
#include "base/text.h"

namespace gpusetup {
namespace {

std::string describe_crash(int code) {
  if (!platform::is_windows()) return fmt::format("it was ended by signal {}", code);
  constexpr std::uint32_t dll_not_found = 0xC0000135;
  if (static_cast<std::uint32_t>(code) == dll_not_found) {
    return "a DLL that it needs is missing, most often Microsoft's Visual C++ Redistributable";
  }
  return fmt::format("it crashed with exception {:#X}", static_cast<std::uint32_t>(code));
}

/// The names that a program's file may have.
Strings file_names(const std::string& name) {
  if (!platform::is_windows()) return {name};
  Strings names = {name + ".com", name + ".exe", name + ".bat", name + ".cmd"};
  if (fs::path(name).has_extension()) names.insert(names.begin(), name);
  return names;
}

bool is_program(const fs::path& file) {
  std::error_code unreadable;
  const fs::file_status status = fs::status(file, unreadable);
  return fs::is_regular_file(status) &&
         (platform::is_windows() ||
          (status.permissions() & fs::perms::owner_exec) != fs::perms::none);
}

std::string describe_end(const platform::Outcome& outcome) {
  using End = platform::Outcome::End;
  switch (outcome.end) {
    case End::exited:
      return fmt::format("it exited with code {}", outcome.code);
    case End::crashed:
      return describe_crash(outcome.code);
    case End::timed_out:
      return "it ran past its time limit";
    case End::not_started:
      break;
  }
  return "it could not be started";
}

}  // namespace

std::optional<fs::path> find_program(const std::string& name, const Variables& environment) {
  const bool is_path = fs::path(name).has_parent_path();
  for (std::string folder :
       is_path ? Strings{""} : split(value_of(environment, "PATH"), path_separator())) {
    if (platform::is_windows()) std::erase(folder, '"');
    for (const std::string& file : file_names(name)) {
      const fs::path candidate = fs::path(folder) / file;
      if (is_program(candidate)) return fs::absolute(candidate).make_preferred();
    }
  }
  // A path is returned even if it is no program, since trying to start it gives a better error.
  return is_path ? std::optional<fs::path>(name) : std::nullopt;
}

platform::Outcome run_logged(const platform::Command& command) {
  constexpr std::size_t lines_kept = 200;
  add_to_log("running " + join(command.arguments, " "));
  platform::Outcome outcome = platform::run(command);
  add_to_log(fmt::format("{}: {}\n{}", fs::path(command.arguments.front()).filename().string(),
                         describe_end(outcome),
                         last_lines(outcome.output + "\n" + outcome.errors, lines_kept)));
  return outcome;
}

std::string describe_failure(const platform::Outcome& outcome) {
  const std::string said = last_lines(outcome.output + "\n" + outcome.errors, 12);
  return describe_end(outcome) + (said.empty() ? "" : ":\n" + said);
}

std::string remedy_for(const platform::Outcome& outcome) {
  const bool is_full = has(outcome.output + outcome.errors, "No space left on device");
  if (is_full) return "make room, as `gpusetup gc` may, then run the same command";
  if (outcome.end == platform::Outcome::End::exited) {
    return "correct what it names, then run the same command";
  }
  return "run the same command; if that fails alike, please report it with the log";
}

}  // namespace gpusetup
