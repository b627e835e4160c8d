#include "install/users_packages.h"

#include <fmt/format.h>
#include <algorithm>
#include <set>

#include "base/collections.h"
#include "base/files.h"
#include "install/pathfinder.h"
#include "install/wheels.h"
#include "packages/damage.h"
#include "packages/drift.h"
#include "store/relocate.h"
#include "tools/pip_build.h"

namespace gpusetup {

namespace {

bool is_extension_module(const fs::path& file) {
  return file.extension() == ".so" || file.extension() == ".pyd";
}

/// The Python of a generation.
struct Site {
  explicit Site(const BuiltGeneration& of)
      : python(StackFolders{of.generation.root}.python()),
        folder(site_packages(of.lock, of.generation.root)),
        version(Version::leading(value_of(of.lock[Part::python].versions, "python"))
                    .value_or(Version())) {
    for (const auto& [name, number] : of.generation.record().python_packages) {
      built[normalized_name(name)] = number;
    }
  }

  CondaFolders python;
  fs::path folder;
  Version version;
  Versions built;  ///< The recipe's packages, by normalized name.
};

class Carrier {
 public:
  Carrier(const BuiltGeneration& from, const BuiltGeneration& to)
      : from_(from), to_(to), old_(from), new_(to) {
    // After a move of the home, scripts name the place where the generation was built.
    const fs::path built_in =
        value_of(from.generation.record().environment.variables, stack_variable);
    relocation_ = {StackFolders{built_in}.python().root, new_.python.root};
  }

  void run() {
    for (const InstalledPackage& package : find_users_packages(from_.lock, from_.generation)) {
      const std::string name = normalized_name(package.name);
      if (value_of(new_.built, name) == package.version && !is_direct(package)) continue;
      if (const std::string reason = obstacle_to(package); !reason.empty()) {
        left.push_back(package);
        reasons.push_back(fmt::format("{}: {}", package.name, reason));
      } else {
        carry(package);
      }
    }
    if (new_.folder.empty()) return;
    carry_loose_files(old_.folder, new_.folder);
    carry_loose_files(old_.python.program_folders().back(), new_.python.program_folders().back());
  }

  /// Whether the recipe has changed something that a carried package requires or has replaced.
  [[nodiscard]] bool may_conflict() const {
    return std::ranges::any_of(carried, [&](const InstalledPackage& package) {
      return (new_.built.contains(normalized_name(package.name)) && old_.built != new_.built) ||
             !left.empty() ||
             std::ranges::any_of(package.requirements(),
                                 [&](const std::string& name) { return has_changed(name); });
    });
  }

  std::vector<InstalledPackage> carried;
  std::vector<InstalledPackage> left;
  Strings reasons;

 private:
  [[nodiscard]] bool has_changed(const std::string& name) const {
    return value_of(old_.built, name) != value_of(new_.built, name);
  }
  [[nodiscard]] bool has_other_python() const { return old_.version.line() != new_.version.line(); }

  /// By its wheel's tags, such as "cp312-cp312-linux_x86_64", or else by its files.
  [[nodiscard]] bool suits_new_python(const InstalledPackage& package) const {
    for (const std::string& text : package.header("METADATA", "Requires-Python")) {
      if (const auto range = VersionRange::parse(text); range && !range->admits(new_.version)) {
        return false;
      }
    }
    if (old_.version.part(0) != new_.version.part(0)) return false;
    const Strings tags = package.header("WHEEL", "Tag");
    if (tags.empty()) {
      return std::ranges::none_of(package.files(), is_extension_module, &RecordedFile::path);
    }
    return std::ranges::any_of(tags, [&](const std::string& tag) {
      const auto oldest = parse_number(tag.substr(0, tag.find('-')).erase(0, 3));
      return has(tag, "-none-") ||
             (has(tag, "-abi3-") && oldest <= static_cast<std::uint64_t>(new_.version.part(1)));
    });
  }

  /// Compiled code works only with the release of the framework that it was built for.
  [[nodiscard]] std::string changed_framework_of(const InstalledPackage& package) const {
    const auto* wheels = std::get_if<Wheels>(&from_.lock[Part::wheels].request);
    const bool is_pure =
        std::ranges::any_of(package.header("WHEEL", "Tag"),
                            [](const std::string& tag) { return tag.ends_with("-any"); });
    if (wheels == nullptr || is_pure) return "";
    for (const Wheels::Framework& framework : wheels->frameworks) {
      std::string name = package_of(framework.package);
      if (has_changed(name) && contains(package.requirements(), name)) return name;
    }
    return "";
  }

  [[nodiscard]] std::string obstacle_to(const InstalledPackage& package) const {
    const std::string name = normalized_name(package.name);
    if (new_.folder.empty()) return "the stack has no Python any more";
    if (new_.built.contains(name) && has_changed(name)) {
      return "the recipe now brings version " + new_.built.at(name);
    }
    if (package.installer() == "conda") return "conda installed it";
    if (package.metadata.extension() == ".dist-info" && package.files().empty()) {
      return "the list of its files is missing";
    }
    if (has_other_python() && !suits_new_python(package)) {
      return fmt::format("it is not for Python {}", new_.version.line().text());
    }
    if (const std::string framework = changed_framework_of(package); !framework.empty()) {
      return fmt::format("it is compiled for {} {}", framework, value_of(old_.built, framework));
    }
    return "";
  }

  /// A package with no list has its files carried as loose ones.
  void carry(const InstalledPackage& package) {
    // The user's choice stands in place of the recipe's, as it did in the old generation.
    if (new_.built.contains(normalized_name(package.name))) {
      uninstall_packages(to_.lock, to_.generation.root, {package.name});
    }
    const InstalledPackage placed{package.name, package.version,
                                  new_.folder / package.metadata.filename()};
    std::vector<RecordedFile> files = package.files();
    for (RecordedFile& file : files) {
      const fs::path source = package.place_of(file);
      if (is_within(source, old_.python.root) && carry_file(source, placed.place_of(file))) {
        file.hash = hash_file(placed.place_of(file)).record_text();
        file.size = std::to_string(fs::file_size(placed.place_of(file)));
      }
    }
    if (package.metadata.extension() == ".dist-info") {
      placed.save_files(files);
    } else {
      carry_tree(package.metadata, placed.metadata);
    }
    carried.push_back(placed);
  }

  /// Returns whether it is a script that now names the new generation's Python.
  bool carry_file(const fs::path& source, const fs::path& place) const {
    const fs::file_status status = fs::symlink_status(source);
    if (!fs::exists(status) || fs::is_directory(status) ||
        (source.extension() == ".pyc" && has_other_python())) {
      return false;
    }
    fs::create_directories(place.parent_path());
    fs::remove(place);
    if (fs::is_symlink(status)) {
      fs::create_symlink(relocation_.of_text(fs::read_symlink(source).string()), place);
      return false;
    }
    if (const auto script = rewritten_script(source)) {
      write_file(place, *script);
      fs::permissions(place, status.permissions());
      return true;
    }
    link_or_copy(source, place);
    return false;
  }

  [[nodiscard]] std::optional<std::string> rewritten_script(const fs::path& file) const {
    constexpr std::uint64_t largest_script = std::uint64_t{4} << 20;
    if (file.parent_path() != old_.python.program_folders().back() || !fs::is_regular_file(file) ||
        fs::file_size(file) > largest_script) {
      return std::nullopt;
    }
    const std::string text = read_file(file);
    // On Windows pip's launcher has its script, and the first line of that, at its end.
    if (!text.starts_with("#!") && !(text.starts_with("MZ") && has(text, "__main__.py"))) {
      return std::nullopt;
    }
    const std::string interpreter = new_.python.interpreter().string();
    const std::string script = replace_all(relocation_.of_text(text),
                                           interpreter + old_.version.line().text(), interpreter);
    return script == text ? std::nullopt : std::optional(script);
  }

  /// What lies in the folder, and belongs to no package that has a list of its files.
  [[nodiscard]] std::vector<fs::path> find_loose_files(const fs::path& folder,
                                                       const fs::path& new_folder) const {
    std::vector<fs::path> loose = list_folder(folder);
    std::erase_if(loose, [&](const fs::path& entry) {
      const std::string name = entry.filename().string();
      return name == "__pycache__" || name.starts_with("gpusetup-") ||
             (name == "nvidia" && fs::exists(entry / own_folder_mark)) ||
             fs::exists(fs::symlink_status(new_folder / name)) ||
             std::ranges::count(left, entry, &InstalledPackage::metadata) > 0;
    });
    const auto own = [&](const fs::path& file) {
      std::erase_if(loose, [&](const fs::path& entry) {
        return file.native().starts_with(entry.native()) && is_within(file, entry);
      });
    };
    for (const InstalledPackage& package : list_packages(old_.folder)) {
      if (loose.empty()) break;
      for (const RecordedFile& file : package.files()) own(package.place_of(file));
    }
    if (!loose.empty()) {
      for (const std::string& path : all_conda_files(old_.python.root)) {
        own((old_.python.root / path).lexically_normal());
      }
    }
    return loose;
  }

  void carry_loose_files(const fs::path& folder, const fs::path& new_folder) {
    for (const fs::path& entry : find_loose_files(folder, new_folder)) {
      if (has_other_python() && std::ranges::any_of(files_under(entry), is_extension_module)) {
        reasons.push_back(fmt::format("{}: it is not for Python {}", entry.filename().string(),
                                      new_.version.line().text()));
      } else {
        carry_tree(entry, new_folder / entry.filename());
      }
    }
  }

  /// Without Python's caches, which are all that is left of a package that was uninstalled.
  static std::vector<fs::path> files_under(const fs::path& entry) {
    if (!fs::is_directory(fs::symlink_status(entry))) return {entry};
    std::vector<fs::path> files;
    for (const fs::path& inner : list_folder(entry)) {
      if (inner.filename() != "__pycache__") append(files, files_under(inner));
    }
    return files;
  }

  void carry_tree(const fs::path& entry, const fs::path& place) const {
    for (const fs::path& file : files_under(entry)) {
      carry_file(file, file == entry ? place : place / file.lexically_relative(entry));
    }
  }

  const BuiltGeneration& from_;
  const BuiltGeneration& to_;
  Site old_;
  Site new_;
  Relocation relocation_;
};

/// What `pip check` says of the packages.
Findings find_conflicts(const std::vector<InstalledPackage>& packages, const Generation& generation,
                        const Variables& variables) {
  const fs::path python = StackFolders{generation.root}.python().interpreter();
  Strings lines = split(run_logged(pip_command(python, variables, {"check"})).output, "\r\n");
  std::erase_if(lines, [&](const std::string& line) {
    const std::string about = "-" + normalized_name(replace_all(line, " ", "-"));
    return std::ranges::none_of(packages, [&](const InstalledPackage& package) {
      const std::string name = "-" + normalized_name(package.name + "-" + package.version);
      return about.starts_with(name) || about.ends_with(name);
    });
  });
  if (lines.empty()) return {};
  return {{.code = "packages-conflict",
           .severity = Severity::warning,
           .summary = "packages that you installed yourself do not agree with the new generation's",
           .cause = join(lines, "\n"),
           .remedy = "install them again with pip, or list them under `packages`"}};
}

}  // namespace

Findings carry_users_packages(const BuiltGeneration& from, const BuiltGeneration& to,
                              const Variables& variables, Progress& progress) {
  if (!from.lock[Part::python].is_wanted()) return {};
  Carrier carrier(from, to);
  carrier.run();
  Findings findings = warn_left_behind(carrier.left, carrier.reasons, from.generation);
  if (carrier.carried.empty()) return findings;
  Strings names;
  for (const InstalledPackage& package : carrier.carried) names.push_back(package.name);
  progress.say("kept what you installed yourself: " + abridged(names));
  if (carrier.may_conflict()) {
    append(findings, find_conflicts(carrier.carried, to.generation, variables));
  }
  return findings;
}

}  // namespace gpusetup
