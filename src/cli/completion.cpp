#include "cli/completion.h"

#include <algorithm>

#include "base/collections.h"
#include "recipe/recipe.h"
#include "workflow/context.h"

namespace gpusetup {
namespace {

constexpr const char* any_file = ":files";

const ArgumentHelp* option_named(const std::string& word, const CommandHelp& command) {
  const auto found = std::ranges::find_if(
      command.options, [&](const ArgumentHelp& option) { return contains(option.names, word); });
  return found == command.options.end() ? nullptr : &*found;
}

Strings installed_stacks(const Strings& words) {
  const Variables environment = platform::environment();
  Settings settings{.home = value_of(environment, "GPUSETUP_HOME"),
                    .system = contains(words, "--system")};
  if (const auto home = std::ranges::find(words, "--home"); words.end() - home > 1) {
    settings.home = *std::next(home);
  }
  Strings names;
  Progress silent;
  for (const Home& home : Context(settings, environment, silent, nullptr).readable_homes()) {
    append(names, Stacks(home).names());
  }
  return names;
}

Strings values_of(const ArgumentHelp& argument, const Strings& words) {
  if (argument.value == "NAME") return installed_stacks(words);
  Strings values = argument.value == "RECIPE" ? built_in_recipes() : argument.choices;
  if (contains(Strings{"RECIPE", "FILE", "DIR", "DIR|URL", "COMMAND"}, argument.value)) {
    values.emplace_back(any_file);
  }
  return values;
}

Strings candidates(const Strings& words) {
  if (contains(words, "--")) return {any_file};
  const std::vector<CommandHelp> all = describe_commands();
  CommandHelp command = all.front();
  std::size_t arguments = 0;
  const ArgumentHelp* awaiting_value = nullptr;
  for (const std::string& word : words) {
    const auto named = std::ranges::find(all, word, &CommandHelp::name);
    if (awaiting_value != nullptr) {
      awaiting_value = nullptr;
    } else if (const ArgumentHelp* option = option_named(word, command)) {
      if (!option->value.empty()) awaiting_value = option;
    } else if (command.name.empty() && named != all.end()) {
      command = *named;
      append(command.options, all.front().options);
    } else if (!word.starts_with('-')) {
      ++arguments;
    }
  }
  if (awaiting_value != nullptr) return values_of(*awaiting_value, words);

  Strings found;
  if (command.name.empty()) {
    for (auto each = all.begin() + 1; each != all.end(); ++each) found.push_back(each->name);
  } else if (arguments < command.arguments.size()) {
    found = values_of(command.arguments[arguments], words);
  }
  for (const ArgumentHelp& option : command.options) found.push_back(option.names.back());
  return found;
}

}  // namespace

std::string complete(const Strings& words_before) {
  return join(candidates(words_before), "\n") + "\n";
}

}  // namespace gpusetup
