#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/artifact.h"
#include "base/date.h"
#include "base/text.h"

namespace gpusetup {

/// A solver's answer.
struct Solution {
  std::vector<Artifact> packages;  ///< Each after those it depends on.
  std::string conflict;            ///< Why there is no solution; empty if there is one.

  std::map<std::string, Strings> dependencies;  ///< micromamba's: the names that each requires.

  // uv's.
  std::map<std::string, Date> released;        ///< Where the index says.
  std::map<std::string, std::string> folders;  ///< The name of the package in each local folder.
  /// Packages that the date has hidden in a conflict, with the day that it needs if uv knows one.
  std::map<std::string, std::optional<Date>> hidden;
  /// The package that could not tell what it requires, as "name==version" or an address.
  std::string unbuilt;

  [[nodiscard]] const Artifact* find(const std::string& name) const;
};

}  // namespace gpusetup
