#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "environment/folders.h"

namespace gpusetup {

struct EntryPoint {
  std::string name;
  std::string module;
  std::string function;
  bool has_window = false;
};

/// The commands in the text of an `entry_points.txt`. Throws BadArchive for a malformed one.
[[nodiscard]] std::vector<EntryPoint> read_entry_points(const std::string& text);

/// Writes the commands of Python packages for one interpreter, as pip does.
class ScriptMaker {
 public:
  /// On Windows a command is a small program with a script after it. pip, in `site`, has those.
  ScriptMaker(CondaFolders python, const std::filesystem::path& site);

  [[nodiscard]] std::string command(const EntryPoint& point) const;
  /// The script with a first line that starts the interpreter, in place of its own first line.
  [[nodiscard]] std::string with_interpreter(const std::string& script) const;

 private:
  CondaFolders python_;
  std::string console_launcher_;
  std::string window_launcher_;
};

}  // namespace gpusetup
