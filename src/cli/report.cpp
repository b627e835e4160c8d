#include <fmt/core.h>

#include "base/files.h"
#include "cli/commands.h"
#include "report/results.h"

namespace gpusetup::commands {

Reply report(Context& /*context*/, const Options& options) {
  const std::vector<MachineResult> results = read_results(options.facts);
  std::map<std::string, int> totals;
  for (const MachineResult& result : results) ++totals[replace_all(result.state, " ", "-")];

  const std::string html = to_html(results);
  const std::string& output = options.output;
  Reply reply{.fields = {{"machines", results.size()}, {"totals", totals}}};
  if (output.empty() || output == "-" || platform::is_standard_output(output)) {
    reply.text = html;
    reply.fields["html"] = html;
    return reply;
  }
  update_file(output, html);
  Strings counts;
  for (const auto& [state, count] : totals) {
    counts.push_back(fmt::format("{} {}", count, replace_all(state, "-", " ")));
  }
  reply.text =
      fmt::format("`{}` shows {}: {}\n", output, counted(results.size(), "machine"), join(counts));
  reply.fields["path"] = output;
  return reply;
}

}  // namespace gpusetup::commands
