// The commands that print what other programs need to know about gpusetup.
#include <fmt/core.h>

#include "base/embedded.h"
#include "cli/commands.h"

namespace gpusetup::commands {
namespace {

std::string roff(const std::string& text) {
  const std::string escaped = replace_all(replace_all(text, "\\", "\\e"), "-", "\\-");
  return "\\&" + replace_all(escaped, "\n", "\n\\&");
}

std::string list_of(const std::vector<ArgumentHelp>& arguments) {
  std::string text;
  for (const ArgumentHelp& each : arguments) {
    const std::string value = each.choices.empty() ? each.value : join(each.choices, "|");
    text += fmt::format(".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}\n", roff(join(each.names)),
                        each.names.empty() || value.empty() ? "" : " ", roff(value),
                        roff(each.description));
  }
  return text;
}

std::string sections_of_commands(const std::vector<CommandHelp>& all) {
  std::string text;
  for (auto command = all.begin() + 1; command != all.end(); ++command) {
    text += fmt::format(".SS {}\n{}.\n.PP\n.EX\n{}\n.EE\n{}{}", command->name,
                        roff(command->description), roff(command->example),
                        list_of(command->arguments), list_of(command->options));
  }
  return text;
}

Reply printed(std::string_view text) {
  return {.text = std::string(text), .fields = {{"text", text}}};
}

}  // namespace

Reply man(Context& /*context*/, const Options& /*options*/) {
  const std::vector<CommandHelp> all = describe_commands();
  return printed(fmt::format(fmt::runtime(embedded_files().at("share/gpusetup.1.in")),
                             fmt::arg("version", GPUSETUP_VERSION),
                             fmt::arg("commands", trim(sections_of_commands(all))),
                             fmt::arg("options", trim(list_of(all.front().options)))));
}

Reply completions(Context& /*context*/, const Options& options) {
  return printed(embedded_files().at("share/completions/gpusetup." + options.shell));
}

Reply schema(Context& /*context*/, const Options& /*options*/) {
  return printed(embedded_files().at("share/recipe.schema.json"));
}

}  // namespace gpusetup::commands
