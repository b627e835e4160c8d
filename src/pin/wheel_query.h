// What uv is asked for a stack.
#pragma once

#include "draft/draft.h"
#include "tools/sources.h"

namespace gpusetup {

/// A query with no requirements yet, which looks only where the recipe says.
[[nodiscard]] WheelQuery query_of_recipe(const StackRequest& request, const Stack& stack,
                                         const Version& python);
/// Also has it look at the indexes of the makers of the stack's frameworks and GPU packages, unless
/// the recipe names a place that has them.
void add_makers_indexes(const Recipe& recipe, const Stack& stack, const Machine& machine,
                        Sources& sources, WheelQuery& query);

/// Whether uv takes the GPU package from the recipe's usual index: not from its maker's, and not
/// from conda.
[[nodiscard]] bool comes_from_usual_index(const Release& package, const Recipe& recipe);
/// A GPU package's constraint as a specifier of pip.
[[nodiscard]] std::string versions_asked(const VersionConstraint& asked);
/// The GPU package's requirement, limited to the releases that fit the stack.
[[nodiscard]] std::string requirement_for(const Release& package, const StackRequest& request,
                                          const Resolution& resolution);

/// Hides what is newer than the date, apart from what the requirements pin.
void set_date(std::optional<Date> date, WheelQuery& query);

/// The Python packages that the conda packages of a stack's Python bring, by their names on PyPI.
[[nodiscard]] std::vector<Artifact> brought_by_conda(const std::vector<Artifact>& packages,
                                                     const Catalog& catalog);

/// Whether a solver's message names the package.
[[nodiscard]] bool mentions(const std::string& message, const std::string& package);

}  // namespace gpusetup
