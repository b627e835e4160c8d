// setuptools' `setup.cfg` and `setup.py`, as far as they can be read without running them.
#include <fmt/core.h>

#include <sstream>

#include "base/collections.h"
#include "base/files.h"
#include "base/package_name.h"
#include "recipe/project_reader.h"
#include "recipe/python_literals.h"

namespace gpusetup {
namespace {

/// The lines of each setting, by "section.key".
std::map<std::string, std::vector<Line>> read_settings(const fs::path& file,
                                                       ProjectReader& reader) {
  std::map<std::string, std::vector<Line>> settings;
  std::istringstream lines(reader.read(file));
  std::string section;
  std::string key;
  int number = 0;
  for (std::string text; std::getline(lines, text);) {
    ++number;
    if (trim(text).empty() || trim(text).starts_with('#') || trim(text).starts_with(';')) continue;
    if (text.starts_with('[')) {
      section = text.substr(1, text.find(']') - 1);
      continue;
    }
    if (!text.starts_with(' ') && !text.starts_with('\t')) {
      const std::size_t sign = std::min(text.find_first_of("=:"), text.size() - 1);
      key = section + "." + normalized_name(trim(text.substr(0, sign)));
      text.erase(0, sign + 1);
    }
    text = trim(text.substr(0, text.find(" #")));
    if (text.empty()) continue;
    settings[key].push_back(
        {text, fmt::format("{}:{}", reader.name_of(file), number), file.parent_path()});
  }
  return settings;
}

void add_setting_lines(const std::vector<Line>& lines, ProjectReader& reader) {
  for (const Line& line : lines) {
    if (!line.text.starts_with("file:")) {
      reader.add_requirement(line);
      continue;
    }
    for (const std::string& name : split(line.text.substr(5), ",")) {
      read_requirements_file(line.folder / name, ListKind::requirements, reader, line.place);
    }
  }
}

void read_setup_cfg(const fs::path& file, Extras& extras, ProjectReader& reader,
                    FolderBuild& build) {
  auto settings = read_settings(file, reader);
  for (const Line& line : settings["metadata.name"]) {
    if (build.name.empty()) build.name = line.text;
    build.is_declared = build.is_declared || fs::exists(line.folder / "pyproject.toml");
  }
  for (const Line& line : settings["options.setup-requires"]) {
    build.requirements.push_back(line.text);
  }
  if (build.lists_dependencies) return;
  for (const Line& line : settings["options.python-requires"]) reader.add_python(line);
  add_setting_lines(settings["options.install-requires"], reader);
  const std::string prefix = "options.extras_require.";
  for (const auto& [key, lines] : settings) {
    if (!key.starts_with(prefix)) continue;
    add_once(extras.known, key.substr(prefix.size()));
    if (contains(extras.wanted, key.substr(prefix.size()))) add_setting_lines(lines, reader);
  }
}

class SetupPy {
 public:
  SetupPy(const fs::path& file, ProjectReader& reader, FolderBuild& build)
      : file_(file), reader_(reader), build_(build), source_(reader.read(file)) {}

  void read(Extras& extras) {
    build_.is_declared = true;
    if (build_.name.empty()) {
      build_.name = source_.setup_argument("name").value_or(PythonValue()).text.value_or("");
    }
    read_build_requirements();
    if (build_.lists_dependencies) return;
    if (const auto python = source_.value_of("python_requires"); python && python->text) {
      reader_.add_python(line_of(*python));
    }
    if (const auto needs = source_.value_of("install_requires")) {
      add(*needs);
      const auto has_text = [](const PythonValue& item) { return item.text.has_value(); };
      if (!needs->is_whole && std::ranges::none_of(needs->items, has_text)) read_named_file();
    }
    const PythonValue groups = source_.value_of("extras_require").value_or(PythonValue());
    for (const PythonValue& group : groups.items) {
      add_once(extras.known, normalized_name(group.key));
      if (contains(extras.wanted, normalized_name(group.key))) add(group);
    }
    if (!groups.is_whole && !extras.wanted.empty()) {
      append(extras.known, extras.wanted);
      build_.is_opaque = true;
    }
  }

 private:
  [[nodiscard]] Line line_of(const PythonValue& value) const {
    return {value.text.value_or(""), fmt::format("{}:{}", reader_.name_of(file_), value.line),
            file_.parent_path()};
  }

  void add(const PythonValue& value) {
    build_.is_opaque = build_.is_opaque || !value.is_whole;
    for (const std::string& text : split(value.text.value_or(""), "\n")) {
      if (!text.starts_with('#')) reader_.add_requirement(line_of(value).with(text));
    }
    for (const PythonValue& item : value.items) add(item);
  }

  /// Most computed lists are the lines of a file that the script names.
  void read_named_file() {
    for (const PythonValue& value : source_.strings()) {
      const Line line = line_of(value);
      std::error_code unreadable;
      if (line.text.ends_with("requirements.txt") &&
          fs::is_regular_file(line.folder / line.text, unreadable)) {
        return read_requirements_file(line.folder / line.text, ListKind::requirements, reader_);
      }
    }
  }

  /// Scripts from before `pyproject.toml` import what they need, and take it for granted.
  void read_build_requirements() {
    for (const PythonValue& item :
         source_.value_of("setup_requires").value_or(PythonValue()).items) {
      if (item.text) build_.requirements.push_back(*item.text);
    }
    for (const auto& [module, requirement] : {std::pair("numpy", "numpy"),
                                              {"Cython", "cython"},
                                              {"pybind11", "pybind11"},
                                              {"packaging", "packaging"},
                                              {"pkg_resources", "setuptools<82"}}) {
      if (source_.imports(module)) build_.requirements.emplace_back(requirement);
    }
  }

  fs::path file_;
  ProjectReader& reader_;
  FolderBuild& build_;
  PythonSource source_;
};

}  // namespace

void read_setup_files(const fs::path& folder, Extras& extras, ProjectReader& reader,
                      FolderBuild& build) {
  if (fs::exists(folder / "setup.cfg")) read_setup_cfg(folder / "setup.cfg", extras, reader, build);
  if (fs::exists(folder / "setup.py")) SetupPy(folder / "setup.py", reader, build).read(extras);
}

}  // namespace gpusetup
