#pragma once

#include <string>
#include "base/text.h"

namespace gpusetup {

// Changes to the `packages` or `conda` of a recipe, made in its text so that comments and layout
// stay. Both fail with exit code 2 if the file is written in a way that they cannot edit.

/// A requirement takes the place of any that names the same package.
[[nodiscard]] std::string with_packages(const std::string& text, const std::string& file,
                                        const Strings& requirements,
                                        const std::string& key = "packages");
/// Fails if one of the packages is not there.
[[nodiscard]] std::string without_packages(const std::string& text, const std::string& file,
                                           const Strings& names,
                                           const std::string& key = "packages");

}  // namespace gpusetup
