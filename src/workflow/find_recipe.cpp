#include "workflow/find_recipe.h"
#include <fmt/core.h>
#include "base/collections.h"
#include "base/files.h"
#include "recipe/recipe.h"

namespace gpusetup {
namespace {

/// What the current generation was made from. Empty if there is none, or if that is not known.
std::string origin_of(const Stacks& stacks, const std::string& name) {
  try {
    const auto current = stacks.current(name);
    return current ? current->record().recipe : "";
  } catch (const Failure&) {
    return "";  // A damaged stack must not stop the work in other folders.
  }
}

Strings stacks_made_from(const fs::path& file, const Stacks& stacks) {
  const std::string origin = recipe_origin(file.string());
  Strings names = stacks.names();
  std::erase_if(names, [&](const std::string& name) { return origin_of(stacks, name) != origin; });
  return names;
}

/// The folder's name, with a dash for whatever a stack's name cannot have.
std::string name_of_folder(const fs::path& file) {
  constexpr std::size_t longest = 90;
  std::string name = fs::path(recipe_origin(file.string())).parent_path().filename().string();
  for (char& letter : name) {
    if (!is_stack_name(std::string("a") + letter + "a")) letter = '-';
  }
  name.erase(0, name.find_first_not_of(".-"));
  return name.size() <= longest && is_stack_name(name) ? name : "project";
}

/// The stack that this file has had so far, unless the file itself gave that stack's name.
std::string earlier_name(const fs::path& file, const Stacks& stacks) {
  const Strings names = stacks_made_from(file, stacks);
  const auto found = std::ranges::find_if(names, [&](const std::string& name) {
    return name.starts_with(name_of_folder(file)) || name == file.stem().string();
  });
  return found == names.end() ? "" : *found;
}

/// Folders of one name get stacks of their own: `app`, `app-2` and so on. A stack whose recipe is
/// gone is taken over, since its folder has probably moved here.
std::string free_name(const fs::path& file, const Stacks& stacks) {
  const std::string folder = name_of_folder(file);
  for (int number = 1;; ++number) {
    std::string name = number == 1 ? folder : fmt::format("{}-{}", folder, number);
    const fs::path origin = origin_of(stacks, name);
    const bool has_moved = origin.filename() == folder_recipe && !fs::exists(origin);
    if (has_moved || (!stacks.has_traces(name) && !contains(built_in_recipes(), name))) return name;
  }
}

void take_recipe_of_folder(Context& context, const Stacks& stacks) {
  Settings& settings = context.settings;
  const fs::path file = (fs::path(settings.recipe) / folder_recipe).lexically_normal();
  if (!fs::exists(file)) {
    fail(Exit::bad_input,
         {.code = "bad-usage",
          .summary = fmt::format("there is no `{}`", fs::absolute(file).string()),
          .cause = "without a RECIPE, or with a folder as RECIPE, gpusetup reads that file",
          .remedy = "write one with `gpusetup init --here` in that folder"});
  }
  settings.recipe = file.string();
  settings.default_name = earlier_name(file, stacks);
  if (settings.default_name.empty()) settings.default_name = free_name(file, stacks);
  context.progress().say(fmt::format("using `{}`", settings.recipe));
}

void take_recipe_of_stack(Context& context, const Stacks& stacks) {
  Settings& settings = context.settings;
  const std::string name = settings.recipe;
  const std::string origin = named_stack(name, {context.home()}).record().recipe;
  if (origin.empty() || (is_recipe_file(origin) && !fs::exists(origin))) {
    fail(Exit::bad_input, {.code = "unknown-recipe",
                           .summary = fmt::format("cannot find the recipe of the stack `{}`", name),
                           .cause = origin.empty() ? "the stack has no record of it"
                                                   : fmt::format("`{}` is gone", origin),
                           .remedy = "give the recipe's path in place of the stack's name"});
  }
  settings.recipe = origin;
  if (fs::path(origin).filename() == folder_recipe) {
    settings.default_name = earlier_name(origin, stacks);
  }
  context.progress().say(fmt::format("using `{}`", origin));
}

}  // namespace

void find_recipe(Context& context) {
  const std::string given = context.settings.recipe;
  if (contains(built_in_recipes(), given)) return;
  const Stacks stacks(context.home());
  if (!is_recipe_file(given) && is_stack_name(given) && stacks.has_traces(given)) {
    take_recipe_of_stack(context, stacks);
  } else if (given.empty() || fs::is_directory(given)) {
    take_recipe_of_folder(context, stacks);
  } else if (fs::path(given).filename() == folder_recipe) {
    context.settings.default_name = earlier_name(given, stacks);
  }
}

std::string stack_of_current_folder(Context& context) {
  fs::path folder = fs::current_path();
  while (!fs::exists(folder / folder_recipe) && folder.has_relative_path()) {
    folder = folder.parent_path();
  }
  const fs::path file = folder / folder_recipe;
  if (!fs::exists(file)) {
    fail(Exit::bad_input,
         {.code = "bad-usage",
          .summary = "no stack is named",
          .cause = fmt::format("neither this folder nor one above it has a `{}`", folder_recipe),
          .remedy = "give a NAME that `gpusetup list` shows"});
  }
  for (const Home& home : context.readable_homes()) {
    const Stacks stacks(home);
    const Strings names = stacks_made_from(file, stacks);
    if (names.empty()) continue;
    if (names.size() == 1) return names.front();
    // The file has had several values of `name`, and the present one counts.
    return load_recipe(file.string(), platform::os(), context.catalog(), earlier_name(file, stacks))
        .name;
  }
  fail(Exit::bad_input, {.code = "unknown-stack",
                         .summary = fmt::format("no stack has been made from `{}`", file.string()),
                         .remedy = fmt::format("run `gpusetup apply` in `{}`", folder.string())});
}

std::string recipe_origin(const std::string& reference) {
  if (!is_recipe_file(reference)) return reference;
  std::error_code error;
  const fs::path origin = fs::weakly_canonical(fs::absolute(reference), error);
  // A pipe's name leads to no file, so such a recipe has no origin.
  if (error && error != std::errc::no_such_file_or_directory) {
    throw fs::filesystem_error("cannot follow the path", reference, error);
  }
  return origin.string();
}

}  // namespace gpusetup
