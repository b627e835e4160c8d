#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/finding.h"
#include "base/text.h"

namespace gpusetup {

/// A Python project on this disk. It is never hashed, bundled or deleted.
struct LocalFolder {
  std::string path;  ///< Absolute.
  bool is_editable = false;
  /// No line of the project's files asks for it, so a failure to install it is only a warning.
  bool is_optional = false;

  // Only the recipe has the fields below; a lock does not.
  std::string name;
  Strings extras;
  Strings build_requirements;
  bool is_opaque = false;  ///< Only its own code can tell all that it requires.
  bool has_setup_py = false;
  std::string setup_digest;  ///< Of that code, so that a change to it is noticed.
};

/// What a project's files, or a recipe's `packages` and `conda`, say apart from pip requirements.
struct Declared {
  Strings pythons;    ///< Requirements on Python itself, as "python>=3.8".
  Strings limits;     ///< pip's constraints: they count only if the package is installed anyway.
  Strings overrides;  ///< uv's: they replace what other packages require.
  Strings locked;     ///< "name==version" for each package in uv's or Poetry's lock.
  std::map<std::string, Strings> hashes;  ///< By package, as "sha256:HEX".
  std::vector<LocalFolder> folders;

  Strings extra_indexes;
  Strings find_links;
  std::map<std::string, std::string> package_indexes;  ///< Packages that are tied to one index.
  bool no_index = false;
  bool prereleases = false;
  Strings only_binary;
  Strings no_binary;

  Strings conda;
  Strings channels;
  bool is_export = false;  ///< `conda` lists a whole environment, down to its C libraries.

  std::vector<std::filesystem::path> files;   ///< Each file that was read, the main one first.
  std::map<std::string, std::string> places;  ///< "requirements.txt:3" for each text above.
  Findings notes;                             ///< About what cannot be honoured.
};

/// The warning for a line that gpusetup does not follow, or follows in another way.
[[nodiscard]] Finding not_honoured(const std::string& place, const std::string& what,
                                   const std::string& cause, const std::string& remedy = "");

}  // namespace gpusetup
