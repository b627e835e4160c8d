#include "cli/reply.h"

#include <fmt/core.h>

#include "base/collections.h"
#include "base/files.h"
#include "base/log.h"
#include "base/programs.h"
#include "base/text.h"
#include "base/url.h"
#include "cli/colour.h"
#include "cli/wrap.h"
#include "environment/shell.h"
#include "platform.h"

namespace gpusetup {
namespace {

std::string labelled(const std::string& label, const std::string& text) {
  if (text.empty()) return "";
  return label + replace_all(text, "\n", "\n" + std::string(label.size(), ' ')) + "\n";
}

}  // namespace

std::string to_text(const Findings& findings) {
  std::string text;
  for (const Finding& finding : findings) {
    text +=
        fmt::format("{}: {} [{}]\n", to_string(finding.severity), finding.summary, finding.code);
    text += labelled("  cause: ", finding.cause) + labelled("  hint: ", finding.remedy);
  }
  return without_credentials(text);
}

std::string to_columns(const std::vector<Strings>& rows, const std::string& indent) {
  std::vector<std::size_t> widths;
  for (const Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text;
  for (const Strings& row : rows) {
    std::string line = indent;
    for (std::size_t column = 0; column < row.size(); ++column) {
      line += fmt::format("{:{}}", row[column], widths[column] + 2);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string command_line(const Context& context, const std::string& arguments) {
  const fs::path self = platform::own_executable();
  const auto on_path = find_program("gpusetup", context.environment);
  std::string line = on_path && fs::equivalent(*on_path, self) ? "gpusetup" : as_typed(self);
  // PowerShell takes a quoted path for mere text.
  if (line.starts_with('"') && users_shell(context.environment) == Shell::powershell) {
    line = "& " + line;
  }
  if (context.settings.home != value_of(context.environment, "GPUSETUP_HOME")) {
    line += " --home " + as_typed(context.home().root());
  }
  return line + " " + arguments;
}

void print(const Reply& reply, bool as_json) {
  using platform::Stream;
  Findings unseen = reply.findings;
  std::erase_if(unseen, [&](const Finding& finding) { return contains(reply.shown, finding); });
  add_to_log(
      fmt::format("{}{}exit code {}", reply.text, to_text(unseen), static_cast<int>(reply.exit)));
  const std::string log = reply.exit == Exit::done ? "" : log_file().string();
  if (as_json) {
    Json json = {{"format", formats::result}};
    json.update(reply.fields);
    json["findings"] = reply.findings;
    if (!log.empty()) json["log"] = log;
    platform::write(Stream::output, to_text(json));
    return;
  }
  show(Stream::output, reply.is_data
                           ? reply.text
                           : wrapped(reply.text, platform::terminal_columns(Stream::output)));
  show(Stream::errors, wrapped(to_text(unseen), platform::terminal_columns(Stream::errors)) +
                           labelled("log: ", log));
  show(Stream::output, labelled("next: ", reply.next));
}

}  // namespace gpusetup
