#include <fmt/core.h>

#include "base/collections.h"
#include "base/files.h"
#include "cli/commands.h"
#include "report/results.h"

namespace gpusetup::commands {
namespace {

constexpr std::size_t max_bytes = std::size_t{16} << 20;

[[noreturn]] void refuse(const fs::path& file, const std::string& cause) {
  fail(Exit::bad_input,
       {.code = "unreadable-file",
        .summary = fmt::format("cannot read `{}`", file.string()),
        .cause = cause,
        .remedy = "name files that hold the output of `gpusetup apply --json`, or their folder"});
}

std::vector<fs::path> result_files(const Strings& arguments) {
  std::vector<fs::path> files;
  for (const std::string& argument : arguments) {
    if (!fs::is_directory(argument)) add_once(files, fs::path(argument));
    for (const fs::path& file : list_folder(argument)) {
      if (lower(file.extension().string()) == ".json") add_once(files, file);
    }
  }
  if (files.empty()) refuse(arguments.front(), "it has no .json file");
  return files;
}

std::string read_document(const fs::path& file) {
  std::string document;
  try {
    read_blocks(file, [&](std::string_view block) {
      document += block;
      if (document.size() > max_bytes) refuse(file, "it is past the limit of 16 MiB");
    });
  } catch (const fs::filesystem_error& error) {
    refuse(file, error.code().message());
  }
  return document;
}

}  // namespace

Reply report(Context& context) {
  const std::vector<fs::path> files = result_files(context.options.facts);
  std::map<fs::path, int> uses;
  for (const fs::path& file : files) ++uses[file.stem()];
  std::vector<MachineResult> results;
  std::map<std::string, int> totals;
  for (const fs::path& file : files) {
    // As where each machine has a folder, with a `result.json` in it.
    const fs::path name = uses[file.stem()] > 1 ? fs::path(file).replace_extension() : file.stem();
    results.push_back(read_result(name.generic_string(), read_document(file)));
    ++totals[replace_all(results.back().state, " ", "-")];
  }

  const std::string html = to_html(results);
  const std::string& output = context.options.output;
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
