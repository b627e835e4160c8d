#include "builds/build_log.h"

#include <fmt/core.h>

#include <regex>

#include "base/collections.h"

namespace gpusetup {
namespace {

constexpr std::size_t most_errors = 6;
constexpr std::size_t longest_line = 400;

bool has_any(const std::string& line, std::initializer_list<std::string_view> cues) {
  return std::ranges::any_of(cues, [&](std::string_view cue) { return has(line, cue); });
}

bool is_compilers_error(const std::string& line) {
  // The tools that ran the compiler only repeat that it failed.
  return line == "Killed" ||
         (has_any(line, {": error", "fatal error", "nvcc fatal", "nvcc error", "ptxas fatal",
                         "ptxas error", "undefined reference to", "cannot find -l", "CMake Error",
                         "#error", "cannot allocate memory", "out of memory"}) &&
          !has_any(line, {"collect2: error", "error: command "}));
}

bool ends_cmakes_message(const std::string& line) {
  return line.starts_with("Call Stack") || line.starts_with("CMake ") || line.starts_with("-- ");
}

Strings compilers_errors(const Strings& lines) {
  Strings errors;
  for (std::size_t index = 0; index < lines.size() && errors.size() < most_errors; ++index) {
    if (!is_compilers_error(lines[index])) continue;
    add_once(errors, lines[index]);
    if (!lines[index].starts_with("CMake Error")) continue;
    // CMake gives only the place on that line, and the message on those that follow.
    constexpr std::size_t most_lines_of_message = 3;
    const std::size_t end = std::min(lines.size(), index + 1 + most_lines_of_message);
    for (std::size_t next = index + 1; next < end && !ends_cmakes_message(lines[next]); ++next) {
      errors.push_back(lines[next]);
    }
  }
  return errors;
}

/// With the lines of its message.
Strings last_exception(const Strings& lines) {
  const auto is_exception = [](const std::string& line) {
    const std::string kind = line.substr(0, line.find(':'));
    return !has(kind, " ") && has(line, ":") &&
           (kind.ends_with("Error") || kind.ends_with("Exception") || kind == "error");
  };
  const auto found = std::find_if(lines.rbegin(), lines.rend(), is_exception);
  if (found == lines.rend()) return {};
  Strings message(std::prev(found.base()), lines.end());
  message.resize(std::min(message.size(), most_errors));
  return message;
}

std::string cure_for_header(const std::string& line, const Catalog& catalog) {
  if (!has(line, "No such file")) return "";
  for (const std::string& word : split(line, " :'")) {
    if (!word.ends_with(".h") || word.starts_with('/')) continue;
    if (const ToolkitComponent* component = catalog.component_with_header(word)) {
      return fmt::format("add `{}` to the recipe's `components`", component->name);
    }
    for (const Library& library : catalog.libraries) {
      if (word.starts_with(library.name)) {
        return fmt::format("add `{}: latest` to the recipe", library.name);
      }
    }
  }
  return "";
}

}  // namespace

std::string last_build_step(const std::string& output) {
  std::string count;
  std::string file;
  for (const std::string& line : split(output, "\r\n")) {
    const std::size_t end = line.find(']');
    if (line.starts_with('[') && end != std::string::npos &&
        line.find_first_not_of("0123456789/% ", 1) == end) {
      count = line.substr(0, end + 1);
    }
    const Strings words = split(line, " ");
    const bool is_step = contains(words, "-c") || contains(words, "Building");
    for (const std::string& word : is_step ? words : Strings()) {
      const std::string name = word.substr(word.find_last_of("/\\") + 1);
      for (const char* ending : {".cu", ".cpp", ".cc", ".c"}) {
        if (name.ends_with(ending) || name.ends_with(ending + std::string(".o"))) {
          file = name.substr(0, name.rfind(ending)) + ending;
        }
      }
    }
  }
  return std::string(trim(count + " " + file));
}

Strings find_build_errors(const std::string& output) {
  Strings lines = split(output, "\r\n");
  for (std::string& line : lines) line.resize(std::min(line.size(), longest_line));
  Strings errors = compilers_errors(lines);
  if (errors.empty()) errors = last_exception(lines);
  if (errors.empty()) errors = split(last_lines(join(lines, "\n"), most_errors), "\n");
  return errors;
}

std::string cure_for(const Strings& errors, const Catalog& catalog) {
  for (const std::string& line : errors) {
    if (std::string cure = cure_for_header(line, catalog); !cure.empty()) return cure;
  }
  for (const BuildError& known : catalog.packages.build_errors) {
    std::regex pattern;
    try {
      pattern.assign(known.pattern);
    } catch (const std::regex_error&) {
      continue;  // A mistake in the user's own table must not hide the build's error.
    }
    for (const std::string& line : errors) {
      if (std::smatch found; std::regex_search(line, found, pattern)) {
        return found.format(known.cure);
      }
    }
  }
  return "";
}

}  // namespace gpusetup
