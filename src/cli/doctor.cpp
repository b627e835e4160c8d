#include <fmt/core.h>

#include "base/files.h"
#include "cli/commands.h"
#include "doctor/log.h"
#include "machine/machine_file.h"

namespace gpusetup::commands {
namespace {

constexpr std::uint64_t most_log_bytes = std::uint64_t{1} << 30;

[[noreturn]] void refuse_log(const std::string& name, const std::string& cause,
                             const std::string& remedy) {
  fail(Exit::bad_input, {.code = "unreadable-file",
                         .summary = fmt::format("cannot read `{}`", name),
                         .cause = cause,
                         .remedy = remedy});
}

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

std::string describe_machine(const Machine& machine) {
  Strings cards;
  for (const Gpu& gpu : machine.known_gpus()) cards.push_back(gpu.name);
  return fmt::format(
      "{}; {}; {}\n",
      trim(fmt::format("{} {}",
                       machine.distribution.empty() ? machine.os_name() : machine.distribution,
                       machine.os_version)),
      cards.empty() ? "no NVIDIA GPU" : join(cards),
      machine.driver ? "driver " + machine.driver->text() : "no driver");
}

}  // namespace

Reply doctor(Context& context) {
  Reply reply;
  if (context.options.log.empty()) {
    reply = {.text = describe_machine(context.host()),
             .fields = {{"machine", context.host()}},
             .findings = examine(context.diagnosis_context())};
    if (reply.findings.empty()) reply.text += "no fault was found\n";
  } else {
    reply.findings = read_log(context.options.log, context.catalog());
  }
  // Here the findings are the result.
  reply.text += to_text(reply.findings);
  reply.shown = reply.findings;
  if (count(reply.findings, Severity::error) > 0) reply.exit = Exit::verification;
  return reply;
}

}  // namespace gpusetup::commands
