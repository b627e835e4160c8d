#include <fmt/core.h>
#include "base/files.h"
#include "doctor/log.h"

namespace gpusetup {
namespace {

constexpr std::uint64_t most_log_bytes = std::uint64_t{1} << 30;

[[noreturn]] void refuse_log(const std::string& name, const std::string& cause,
                             const std::string& remedy) {
  fail(Exit::bad_input, {.code = "unreadable-file",
                         .summary = fmt::format("cannot read `{}`", name),
                         .cause = cause,
                         .remedy = remedy});
}

}  // namespace

Findings read_log(const std::string& name, const Catalog& catalog) {
  LogReader reader(catalog);
  std::uint64_t size = 0;
  const auto check_size = [&](std::uint64_t bytes) {
    if (bytes > most_log_bytes) {
      refuse_log(name, "it is past the limit of 1 GiB", "give only its end");
    }
  };
  const auto consume = [&](std::string_view block) {
    check_size(size += block.size());
    reader.add(block);
  };
  try {
    if (name == "-") {
      read_blocks(platform::standard_input(), name, consume);
    } else {
      check_size(platform::file_facts(name).value_or(platform::FileFacts()).size);
      read_blocks(name, consume);
    }
  } catch (const fs::filesystem_error& error) {
    refuse_log(name, error.code().message(), "check the path, or give `-` and paste the text");
  }
  Findings findings = reader.finish();
  if (!findings.empty()) return findings;
  return {{.code = "log-unrecognised",
           .severity = Severity::note,
           .summary = "the log has no error that gpusetup knows",
           .remedy = "run `gpusetup doctor` by itself, to examine the machine"}};
}

}  // namespace gpusetup
