// The commands that answer from the catalog alone.
#include <fmt/core.h>

#include "base/collections.h"
#include "base/files.h"
#include "check/starter.h"
#include "check/tables.h"
#include "check/verdict.h"
#include "cli/commands.h"
#include "draft/draft.h"
#include "environment/shell.h"
#include "resolve/gpu_rules.h"
#include "workflow/custom_wheel.h"

namespace gpusetup::commands {
namespace {

/// What `--machine` says. Without it nothing is known, and the host is not probed.
Machine named_machine(Context& context) {
  return context.settings.machine.empty() ? Machine() : context.machine();
}

/// The query, with the catalog that also has the releases which the query names.
std::pair<Query, Catalog> read_query(Context& context, const Strings& arguments,
                                     const Machine& machine) {
  Catalog catalog = context.catalog();
  Query query = gpusetup::read_query(arguments, catalog, machine);
  append(query.findings,
         adopt_custom_wheel(context, query.recipe, query.machine, Network::no, catalog));
  return {std::move(query), std::move(catalog)};
}

/// Takes a first argument that is no KEY=VALUE off the list.
std::string take_topic(Strings& arguments, const Strings& topics) {
  if (arguments.empty() || arguments.front().find_first_of("=<>") != std::string::npos) return "";
  const YamlNode topic{.kind = YamlNode::Kind::text,
                       .value = arguments.front(),
                       .place = fmt::format("argument `{}`", arguments.front())};
  arguments.erase(arguments.begin());
  return topic.one_of(topics);
}

}  // namespace

Reply check(Context& context, const Options& options) {
  const auto [query, catalog] = read_query(context, options.facts, named_machine(context));
  const Verdict verdict = judge(query, catalog);
  Reply reply{
      .text = verdict.word() +
              (verdict.fails() || verdict.stack.empty() ? "" : ": " + describe(verdict.stack)) +
              "\n",
      .fields = {{"verdict", verdict.word()}, {"stack", verdict.stack}, {"nearest", nullptr}},
      .findings = verdict.findings};
  if (!verdict.fails()) return reply;
  reply.exit = Exit::no_stack;
  if (const auto nearest = find_nearest(query, catalog)) {
    reply.fields["nearest"] = nearest->stack;
    reply.findings.push_back(nearest->advice());
  }
  return reply;
}

Reply versions(Context& context, const Options& options) {
  Strings arguments = options.facts;
  const std::string topic = take_topic(arguments, table_topics(context.catalog()));
  auto [query, catalog] = read_query(context, arguments, named_machine(context));
  if (!query.machine.os) query.machine.os = platform::os();
  const Table table = make_table(topic, query, catalog);

  Reply reply{.fields = {{"os", query.machine.os_name()}, {"rows", Json::array()}},
              .findings = query.findings};
  append(reply.findings, warn_of_unknown_gpus(query.machine));
  std::vector<Strings> lines = {table.columns};
  for (const Strings& row : table.rows) {
    Json& fields = reply.fields["rows"].emplace_back(Json::object());
    for (std::size_t column = 0; column < row.size(); ++column) {
      fields[table.columns[column]] = row[column].empty() ? Json() : Json(row[column]);
    }
    lines.push_back(row);
  }
  reply.text = table.rows.empty()
                   ? fmt::format("no {} in the catalog works with that on {}\n", topic,
                                 query.machine.os_name())
                   : fmt::format("On {}:\n{}", query.machine.os_name(), to_columns(lines));
  return reply;
}

Reply init(Context& context, const Options& options) {
  Strings arguments = options.facts;
  Strings topics = framework_names();
  topics.emplace_back("cuda");
  const std::string topic = take_topic(arguments, topics);
  const auto [query, catalog] = read_query(context, arguments, context.machine());
  if (query.recipe.wheel) {
    fail(Exit::bad_input, {.code = "bad-usage",
                           .summary = "`init` takes no `wheel`",
                           .remedy = "add it to the recipe afterwards"});
  }
  if (!query.findings.empty()) {
    fail(Exit::bad_input, {.code = "unknown-version",
                           .summary = "cannot write a recipe for an unknown version",
                           .cause = query.findings.front().summary,
                           .remedy = query.findings.front().remedy});
  }
  Recipe recipe = choose_starter_recipe(topic, query, catalog);
  const std::string usual_file = options.here ? folder_recipe : recipe.name + ".yaml";
  if (options.here) recipe.name.clear();
  const Resolution resolution = propose({recipe, query.machine, catalog}).resolution;
  const std::string text = write_starter_recipe(recipe, resolution, query.machine);

  Reply reply{.text = text,
              .fields = {{"recipe", text},
                         {"stack", versions_of(resolution.stack, recipe)},
                         {"path", nullptr}},
              .findings = resolution.findings};
  if (options.output == "-") return reply;
  const fs::path file = options.output.empty() ? usual_file : options.output;
  if (fs::exists(fs::symlink_status(file))) {
    fail(Exit::bad_input, {.code = "file-exists",
                           .summary = fmt::format("will not overwrite `{}`", file.string()),
                           .remedy = "delete it, or name another file with `--output`"});
  }
  replace_file(file, text);
  reply.fields["path"] = fs::absolute(file).string();
  reply.text = fmt::format("wrote {}:\n\n{}\n", file.string(), text);
  const bool reads_as_path =
      file.has_parent_path() || file.extension() == ".yaml" || file.extension() == ".yml";
  reply.next = command_line(
      context, options.here ? "apply" : "apply " + as_typed(reads_as_path ? file : "." / file));
  return reply;
}

}  // namespace gpusetup::commands
