// A project's own time. What it left unpinned has moved on since, and often breaks what it pinned.
#pragma once

#include "recipe/recipe.h"
#include "resolve/stack.h"

namespace gpusetup {

/// From the project's repository. Both are unknown if it has none.
struct History {
  std::optional<Date> of_files;  ///< The last commit to the files that list its dependencies.
  std::optional<Date> of_code;   ///< The last commit to its Python code.
};

/// The earliest release that one of the project's lines admits. The project is no older than that.
struct DatedLine {
  std::string title;
  Date released;
};

/// Sets the date of the recipe's decisions, from its `as_of`, its history and its pins. The catalog
/// dates a few of those, and `from_index` has the others once an index has been asked.
void choose_date(Recipe& recipe, const History& history, const std::vector<DatedLine>& from_index,
                 const Catalog& catalog, Date now);

/// Whether the date is to be worked out, so that it is worth asking for the history and the pins.
[[nodiscard]] bool needs_dating(const Recipe& recipe);

/// The Python, the frameworks and the GPU packages that were usual at the recipe's date.
[[nodiscard]] std::map<std::string, Version> versions_of_its_time(const Recipe& recipe,
                                                                  const Catalog& catalog);

/// The recipe's decisions, with a later date if few wheels for this Python existed by its own.
[[nodiscard]] Decisions with_date_for(const Stack& stack, Decisions decided);

[[nodiscard]] Finding describe_date(Date date, const std::string& reason, bool is_final);

}  // namespace gpusetup
