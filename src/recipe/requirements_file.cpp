// pip's requirements files. uv reads them too, but `plan` cannot ask it, and a line must be judged
// before uv gets it.
#include <fmt/core.h>

#include <sstream>

#include "base/collections.h"
#include "base/files.h"
#include "base/package_name.h"
#include "base/url.h"
#include "platform.h"
#include "recipe/project_reader.h"
#include "recipe/requirement.h"

namespace gpusetup {
namespace {

struct PipOption {
  std::string name;  ///< The long spelling.
  std::string value;
};

std::string without_comment(const std::string& line) {
  if (trim(line).starts_with('#')) return "";
  return line.substr(0, std::min(line.find(" #"), line.find("\t#")));
}

/// pip expands `${NAME}`, which is how projects keep a token out of the file.
std::string with_variables(std::string text) {
  if (!has(text, "${")) return text;
  for (const auto& [name, value] : platform::environment()) {
    text = replace_all(text, fmt::format("${{{}}}", name), value);
  }
  return text;
}

/// Where the next option starts: at a dash after a space, outside quotes.
std::size_t find_option(const std::string& text, std::size_t from) {
  char quote = 0;
  for (std::size_t at = from; at + 1 < text.size(); ++at) {
    if (text[at] == quote) {
      quote = 0;
    } else if (quote == 0 && (text[at] == '"' || text[at] == '\'')) {
      quote = text[at];
    } else if (quote == 0 && text[at] == '-' && text[at + 1] != ' ' &&
               (at == 0 || text[at - 1] == ' ')) {
      return at;
    }
  }
  return text.size();
}

PipOption read_option(const std::string& text) {
  static const std::map<std::string, std::string> long_names = {{"-r", "--requirement"},
                                                                {"-c", "--constraint"},
                                                                {"-e", "--editable"},
                                                                {"-i", "--index-url"},
                                                                {"-f", "--find-links"}};
  const std::size_t end =
      text.starts_with("--") ? std::min(text.find_first_of(" ="), text.size()) : 2;
  PipOption option{text.substr(0, end), std::string(trim(text.substr(end)))};
  if (long_names.contains(option.name)) option.name = long_names.at(option.name);
  std::string& value = option.value;
  if (value.starts_with('=')) value = trim(value.substr(1));
  if (value.size() > 1 && value.front() == value.back() && has("\"'", value.substr(0, 1))) {
    value = value.substr(1, value.size() - 2);
  }
  return option;
}

void include_file(const Line& line, ListKind kind, ProjectReader& reader) {
  if (is_web_address(line.text)) {
    return reader.warn(line.place, fmt::format("`{}` is not read", line.text),
                       "gpusetup reads only the files that are in the project",
                       "save that file beside this one, and name it by its path");
  }
  const fs::path file = local_path(line.text).value_or(replace_all(line.text, "\\", "/"));
  read_requirements_file(line.folder / file, kind, reader, line.place);
}

/// Returns whether it knows the option.
bool follow_index_option(const std::string& name, const Line& value, ProjectReader& reader) {
  Declared& declared = reader.recipe.declared;
  if (name == "--index-url") {
    reader.recipe.pip_index = address_in(value);
    declared.places.emplace(reader.recipe.pip_index, value.place);
  } else if (name == "--extra-index-url") {
    reader.add_to(declared.extra_indexes, value.with(address_in(value)));
  } else if (name == "--find-links") {
    reader.add_to(declared.find_links, value.with(address_in(value)));
  } else if (name == "--only-binary" || name == "--no-binary") {
    append(name == "--no-binary" ? declared.no_binary : declared.only_binary,
           split(value.text, ","));
  } else {
    return false;
  }
  return true;
}

void follow_option(const PipOption& option, const Line& line, const std::string& package,
                   ListKind kind, ProjectReader& reader) {
  // gpusetup does what these ask for anyway.
  const Strings usual = {"--prefer-binary", "--require-hashes", "--no-build-isolation",
                         "--no-cache-dir",  "--upgrade",        "-U"};
  const std::string& name = option.name;
  Declared& declared = reader.recipe.declared;
  const Line value = line.with(option.value);
  if (name == "--no-index") {
    declared.no_index = true;
  } else if (name == "--pre") {
    declared.prereleases = true;
  } else if (contains(usual, name)) {
    if (!value.text.empty()) reader.add_requirement(value);
  } else if (value.text.empty() &&
             (name.size() == 2 || name.ends_with("-url") ||
              contains(Strings{"--requirement", "--constraint", "--editable", "--find-links"},
                       name))) {
    line.refuse(fmt::format("`{}` has no value", line.text), "complete the line, or delete it");
  } else if (name == "--requirement" || name == "--constraint") {
    include_file(value, name == "--constraint" ? ListKind::constraints : kind, reader);
  } else if (name == "--editable") {
    reader.add_requirement(value, /*is_editable=*/true);
  } else if (name == "--hash") {
    add_once(declared.hashes[package], lower(value.text));
  } else if (!follow_index_option(name, value, reader)) {
    reader.warn(line.place, fmt::format("`{}` is not followed", name),
                name == "--trusted-host" ? "gpusetup always checks a server's certificate"
                                         : "gpusetup has nothing like that option");
  }
}

/// A line of `conda list --export` or `conda list --explicit`.
void read_conda_list_line(const Line& line, ProjectReader& reader) {
  reader.recipe.declared.is_export = true;
  if (line.text == "@EXPLICIT") return;
  std::string spec = line.text;
  if (has(spec, "://")) {
    const std::string file = url_file_name(spec.substr(0, spec.find('#')));
    spec = replace_all(replace_all(file, ".tar.bz2", ""), ".conda", "");
    for (int dashes = 0; dashes < 2 && has(spec, "-"); ++dashes) spec[spec.rfind('-')] = '=';
  }
  const Strings fields = split(spec, "=");
  if (fields.size() == 3 && fields[2].starts_with("pypi")) {
    return reader.add_requirement(line.with(fields[0] + "==" + fields[1]));
  }
  reader.add_conda(line.with(spec));
}

bool is_conda_list_line(const std::string& text) {
  return std::ranges::count(text, '=') == 2 && split(text, "=").size() == 3 &&
         text.find_first_of(" <>!~;,") == std::string::npos;
}

}  // namespace

void read_requirements_line(const Line& line, ListKind kind, ProjectReader& reader) {
  // Text from a web page often has no-break spaces.
  const std::string spaced = replace_all(replace_all(line.text, "\t", " "), "\u00a0", " ");
  const std::string text(trim(with_variables(spaced)));
  std::size_t start = find_option(text, 0);
  const Line requirement = line.with(std::string(trim(text.substr(0, start))));
  if (!requirement.text.empty() && kind == ListKind::constraints) {
    reader.add_to(reader.recipe.declared.limits, requirement);
  } else if (!requirement.text.empty()) {
    reader.add_requirement(requirement);
  }
  while (start < text.size()) {
    const std::size_t end = find_option(text, start + 1);
    follow_option(read_option(text.substr(start, end - start)), line, package_of(requirement.text),
                  kind, reader);
    start = end;
  }
}

void read_requirements_file(const fs::path& file, ListKind kind, ProjectReader& reader,
                            const std::string& included_at) {
  if (!reader.visits(file, kind == ListKind::constraints ? "constraints" : "")) return;
  const std::string text = reader.read(file, included_at);
  const bool is_conda_list = has(text, "$ conda create --name") || has(text, "@EXPLICIT");
  const std::string name = reader.name_of(file);
  std::istringstream lines(text);
  int number = 0;
  for (std::string piece; std::getline(lines, piece);) {
    Line line{std::string(trim(without_comment(piece))), fmt::format("{}:{}", name, ++number),
              file.parent_path()};
    while (line.text.ends_with('\\')) {
      line.text.back() = ' ';
      if (!std::getline(lines, piece)) break;
      line.text += trim(without_comment(piece));
      ++number;
    }
    if (line.text.empty()) continue;
    if (is_conda_list || is_conda_list_line(line.text)) {
      read_conda_list_line(line, reader);
    } else {
      read_requirements_line(line, kind, reader);
    }
  }
}

}  // namespace gpusetup
