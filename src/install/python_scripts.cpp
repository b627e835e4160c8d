#include "install/python_scripts.h"

#include <fmt/format.h>
#include <algorithm>

#include "archive/errors.h"
#include "archive/zip_writer.h"
#include "base/files.h"

namespace gpusetup {

namespace {

bool is_dotted_name(const std::string& text) {
  const auto is_allowed = [](unsigned char letter) {
    return letter >= 0x80 || std::isalnum(letter) != 0 || letter == '_' || letter == '.';
  };
  return !text.empty() && std::ranges::all_of(text, is_allowed);
}

/// Reads "name = module:function [extras]".
EntryPoint read_entry_point(const std::string& line) {
  const std::size_t equals = std::min(line.find('='), line.size());
  const std::string target = line.substr(std::min(equals + 1, line.size()));
  const Strings parts = split(target.substr(0, target.find('[')), ":");
  EntryPoint point{.name = std::string(trim(line.substr(0, equals)))};
  if (parts.size() != 2 || !std::ranges::all_of(parts, is_dotted_name) || point.name.empty() ||
      point.name == "." || point.name == ".." ||
      point.name.find_first_of("/\\") != std::string::npos) {
    throw BadArchive(fmt::format("its entry point `{}` is not `name = module:function`", line));
  }
  point.module = parts[0];
  point.function = parts[1];
  return point;
}

}  // namespace

std::vector<EntryPoint> read_entry_points(const std::string& text) {
  std::vector<EntryPoint> points;
  std::string section;
  for (const std::string& line : split(text, "\r\n")) {
    if (line.starts_with('#') || line.starts_with(';')) continue;
    if (line.starts_with('[')) {
      section = join(split(line, "[]"), "");
    } else if (section == "console_scripts" || section == "gui_scripts") {
      points.push_back(read_entry_point(line));
      points.back().has_window = section == "gui_scripts";
    }
  }
  return points;
}

ScriptMaker::ScriptMaker(CondaFolders python, const fs::path& site) : python_(std::move(python)) {
  if (python_.os != Os::windows) return;
  console_launcher_ = try_read_file(site / "pip/_vendor/distlib/t64.exe").value_or("");
  window_launcher_ = try_read_file(site / "pip/_vendor/distlib/w64.exe").value_or("");
}

std::string ScriptMaker::with_interpreter(const std::string& script) const {
  constexpr std::size_t longest_first_line = 127;
  const std::string rest = script.substr(std::min(script.find('\n'), script.size() - 1) + 1);
  const std::string path = python_.interpreter().string();
  if (python_.os == Os::windows) return fmt::format("#!\"{}\"\n{}", path, rest);
  // Python 2 refuses a file with other letters than ASCII's, unless it names its encoding.
  const std::string coding = is_ascii(path) ? "" : "# -*- coding: utf-8 -*-\n";
  if (!has(path, " ") && path.size() + 3 <= longest_first_line) {
    return fmt::format("#!{}\n{}{}", path, coding, rest);
  }
  // To sh the second line is a command, and to Python a string. A home's path has no apostrophe.
  return fmt::format("#!/bin/sh\n{}'''exec' '{}' \"$0\" \"$@\"\n' '''\n{}", coding, path, rest);
}

std::string ScriptMaker::command(const EntryPoint& point) const {
  const std::string script = fmt::format(
      "import sys\nfrom {} import {}\nif __name__ == \"__main__\":\n"
      "    if sys.argv[0].endswith(\".exe\"):\n        sys.argv[0] = sys.argv[0][:-4]\n    "
      "sys.exit({}())\n",
      point.module, point.function.substr(0, point.function.find('.')), point.function);
  if (python_.os != Os::windows) return with_interpreter("#!python\n" + script);
  const std::string& launcher = point.has_window ? window_launcher_ : console_launcher_;
  if (launcher.empty()) throw BadArchive("the stack's pip has no launcher for its commands");
  const fs::path interpreter = python_.root / (point.has_window ? "pythonw.exe" : "python.exe");
  return fmt::format("{}#!\"{}\"\n{}", launcher, spelt_for(Os::windows, interpreter),
                     zip_of("__main__.py", script));
}

}  // namespace gpusetup
