#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/date.h"
#include "base/finding.h"
#include "base/text.h"
#include "catalog/packages.h"

namespace gpusetup {

/// A pin that a port has changed.
struct Move {
  std::string name;
  std::string from;
  std::string to;
  std::string place;
};

/// The CUDA code of a project, a folder or a source package.
struct CudaSources {
  CudaBuild build = CudaBuild::no;
  Strings components;     ///< Of the toolkit, whose headers it includes.
  bool may_fail = false;  ///< It is a folder that no line asks for.
};

/// What gpusetup has decided where a recipe is silent, or cannot be followed. Most of it takes an
/// index to find out, so a lock keeps it for as long as the recipe stays the same.
struct Decisions {
  std::optional<Date> date;  ///< Unpinned packages are chosen as they were on this day.
  std::string date_reason;
  bool is_ported = false;
  std::vector<Move> moves;
  Strings dropped;  ///< Constraints of the recipe that were given up.
  Strings allowed;  ///< Codes of findings that count as warnings.

  /// Take only what the default index has, since a maker's own index could not be reached.
  bool default_index_only = false;
  Findings notes;

  std::map<std::string, CudaSources> cuda_packages;  ///< The source packages with CUDA code.
  /// The toolkit's components that the wheels hold, once those are chosen.
  std::optional<Strings> in_wheels;
  bool predates_builds = false;  ///< They are of a release that did not look for CUDA sources.
};

/// What the solvers are asked for, apart from the frameworks and the GPU packages.
struct SolverInput {
  Strings requirements;
  Strings limits;
  Strings conda;
  Strings extra_indexes;
  Strings find_links;
  std::map<std::string, std::string> package_indexes;
  Strings only_binary;
  /// Leave out the limits that gpusetup adds of its own accord, since they have led to a conflict.
  bool is_lenient = false;
};

}  // namespace gpusetup
