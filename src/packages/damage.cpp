#include "packages/damage.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/collections.h"
#include "base/files.h"
#include "base/json.h"
#include "base/parallel.h"
#include "environment/folders.h"
#include "store/environments.h"

namespace gpusetup {
namespace {

using platform::FileFacts;

enum class Harm { none, missing, edited, lost_rights };

std::string describe(Harm defect, const fs::path& file, const fs::path& root) {
  const char* words = defect == Harm::missing ? "is missing" : "has changed";
  return fmt::format("{} {}", file.lexically_relative(root).generic_string(),
                     defect == Harm::lost_rights ? "has lost its mode" : words);
}

/// Python writes and deletes these by itself.
bool is_bytecode(const std::string& path) {
  return path.ends_with(".pyc") || path.ends_with(".pyo");
}

bool is_present(const fs::path& file) { return fs::exists(fs::symlink_status(file)); }

bool has_changed_since(const FileFacts& list, const FileFacts& file, IntegrityCheck integrity) {
  if (integrity == IntegrityCheck::dates) return file.modified > list.modified;
  // A copy or a chown of the whole home marks the list as changed too, but keeps its date.
  const std::chrono::nanoseconds written =
      list.modified.time_since_epoch() + std::chrono::seconds(1);
  return file.changed > std::min(list.changed, written);
}

/// The lists record no permissions, so a program is recognised by its folder and its first bytes.
bool has_lost_rights(const fs::path& file, const FileFacts& facts, const FileFacts& list) {
  if (!facts.is_readable) return true;
  if (facts.is_executable || file.parent_path().filename() != "bin" ||
      !has_changed_since(list, facts, IntegrityCheck::hashes)) {
    return false;
  }
  InputFile input(file);
  const std::string_view start = input.read(4);
  return start.starts_with("#!") || start == "\177ELF";
}

Harm find_defect(const fs::path& file, const std::string& hash, const FileFacts& list,
                 IntegrityCheck integrity) {
  const auto facts = platform::file_facts(file);
  if (!facts) return fs::exists(file) ? Harm::none : Harm::missing;
  if (facts->is_readable && hash.starts_with("sha256=") &&
      has_changed_since(list, *facts, integrity) && hash_file(file).record_text() != hash) {
    return Harm::edited;
  }
  return has_lost_rights(file, *facts, list) ? Harm::lost_rights : Harm::none;
}

/// For a file that may be shared. Its ctime shows nothing, since every new link changes that.
Harm find_shared_defect(const fs::path& file, const std::string& hash, const TreeEntry& entry) {
  const auto facts = platform::file_facts(file);
  if (!facts) return fs::exists(file) ? Harm::none : Harm::missing;
  if (facts->is_readable && !hash.empty() &&
      (entry.crc64 ? crc64_of_file(file) != *entry.crc64 : hash_file(file).record_text() != hash)) {
    return Harm::edited;
  }
  return has_rights(file, entry) ? Harm::none : Harm::lost_rights;
}

/// Packages may hold the same path, and the one that was installed last wins.
bool is_of_another(const fs::path& file, const std::vector<InstalledPackage>& packages) {
  const std::string hash = hash_file(file).record_text();
  return std::ranges::any_of(packages, [&](const InstalledPackage& package) {
    return std::ranges::any_of(package.files(), [&](const RecordedFile& other) {
      return other.hash == hash && package.place_of(other) == file;
    });
  });
}

/// By the file's line of RECORD, so that a file that was rewritten with its line has none.
std::map<std::string, std::optional<std::uint64_t>> read_checksums(
    const InstalledPackage& package) {
  std::map<std::string, std::optional<std::uint64_t>> checksums;
  for (const std::string& line :
       split(try_read_file(package.metadata / checksums_file).value_or(""), "\n")) {
    const std::size_t space = line.find(' ');
    checksums[line.substr(space + 1) + "\n"] = parse_number(line.substr(0, space));
  }
  return checksums;
}

void check_wheel(const InstalledPackage& package, const std::vector<InstalledPackage>& all,
                 const fs::path& root, IntegrityCheck integrity, PackageDamage& damage) {
  const auto list = platform::file_facts(package.record_file());
  std::vector<RecordedFile> files = package.files();
  if (!list || files.empty()) {
    return damage.of_wheels.push_back(describe(Harm::missing, package.record_file(), root));
  }
  std::erase_if(files, [](const RecordedFile& file) { return is_bytecode(file.path); });
  const bool is_own = package.installer() == own_installer;
  const Strings lines = split(try_read_file(package.metadata / programs_file).value_or(""), "\n");
  const std::set<std::string> programs(lines.begin(), lines.end());
  const fs::path site = package.metadata.parent_path();
  const auto checksums = read_checksums(package);
  std::vector<Harm> defects(files.size());
  parallel_for(files.size(), processor_count(), [&](std::size_t index) {
    const RecordedFile& file = files[index];
    TreeEntry entry{.size = parse_number(file.size).value_or(0),
                    .executable = programs.contains(file.path)};
    if (!is_own) {
      defects[index] = find_defect(package.place_of(file), file.hash, *list, integrity);
    } else if (integrity == IntegrityCheck::hashes || !looks_untouched(site / file.path, entry)) {
      if (const auto crc = checksums.find(file.line()); crc != checksums.end()) {
        entry.crc64 = crc->second;
      }
      defects[index] = find_shared_defect(package.place_of(file), file.hash, entry);
    }
  });
  damage.files_checked += files.size();
  for (std::size_t index = 0; index < files.size(); ++index) {
    if (defects[index] == Harm::none) continue;
    const fs::path file = package.place_of(files[index]);
    if (defects[index] == Harm::edited) {
      if (is_of_another(file, all)) continue;
      damage.edited.push_back(file);
    }
    damage.of_wheels.push_back(describe(defects[index], file, root));
  }
}

void check_wheels(const Lock& lock, const fs::path& root, const Versions& built,
                  IntegrityCheck integrity, PackageDamage& damage) {
  const fs::path site = site_packages(lock, root);
  const std::vector<InstalledPackage> packages = list_packages(site);
  for (const Artifact& wheel : lock[Part::wheels].artifacts) {
    const std::size_t known = damage.of_wheels.size();
    const auto package = std::ranges::find_if(packages, [&](const InstalledPackage& each) {
      return normalized_name(each.name) == normalized_name(wheel.name);
    });
    if (package == packages.end()) {
      // An `.egg-link` is all that an old `setup.py develop` leaves here of a package.
      const bool is_replaced = std::ranges::any_of(list_folder(site), [&](const fs::path& file) {
        return normalized_name(file.filename().string()) ==
               normalized_name(wheel.name + ".egg-link");
      });
      if (!is_replaced) damage.of_wheels.push_back(wheel.name + " is not installed");
    } else if (package->is_from_wheel() && value_of(built, package->name) == package->version) {
      check_wheel(*package, packages, root, integrity, damage);
    }
    if (damage.of_wheels.size() > known) damage.wheels.push_back(wheel);
  }
}

/// Nothing if it cannot be read. The long list of hashes is left out.
Json read_conda_list(const fs::path& file) {
  const auto is_kept = [](int depth, Json::parse_event_t event, const Json& parsed) {
    return depth != 1 || event != Json::parse_event_t::key || parsed == "files";
  };
  return Json::parse(read_file(file), is_kept, /*allow_exceptions=*/false);
}

bool is_metadata(const std::string& path) {
  return has(path, "site-packages/") && (has(path, ".dist-info/") || has(path, ".egg-info"));
}

/// pip may have upgraded or removed what conda installed, and it tells conda nothing.
bool is_taken_over_by_pip(const fs::path& prefix, const Strings& files) {
  return std::ranges::any_of(files, [&](const std::string& path) {
    if (!is_metadata(path)) return false;
    // conda's list may have no INSTALLER, so that is looked for beside METADATA.
    const std::string installer =
        path.ends_with("/METADATA")
            ? InstalledPackage{.metadata = (prefix / path).parent_path()}.installer()
            : "";
    return !is_present(prefix / path) || contains(Strings{"pip", "uv", own_installer}, installer);
  });
}

Harm find_conda_defect(const fs::path& file, const FileFacts& list) {
  if (const auto facts = platform::file_facts(file)) {
    return has_lost_rights(file, *facts, list) ? Harm::lost_rights : Harm::none;
  }
  if (!is_present(file)) return Harm::missing;
  // With conda's `always_softlink`, earlier releases made links into a cache that `gc` deletes.
  const bool is_in_cache =
      fs::is_symlink(file) && has(fs::read_symlink(file).generic_string(), "/micromamba/pkgs/");
  return is_in_cache ? Harm::missing : Harm::none;
}

/// A file that names its prefix is the generation's own, and may have been adjusted to it.
Harm find_listed_defect(const fs::path& file, const EnvironmentFile& listed,
                        IntegrityCheck integrity) {
  if (!listed.prefix.empty()) return find_shared_defect(file, "", listed.entry);
  if (listed.matches(file, integrity)) return Harm::none;
  return find_shared_defect(file, Digest{"sha256", listed.entry.sha256}.record_text(),
                            listed.entry);
}

/// gpusetup moves GCC's own programs aside, and puts scripts in their places.
fs::path place_of_conda_file(const fs::path& listed, const StackFolders& folders) {
  if (listed.parent_path() != folders.compiler() / "bin") return listed;
  const fs::path moved = folders.compiler_drivers() / listed.filename();
  return is_present(moved) ? moved : listed;
}

void check_conda(const Lock& lock, const Part& part, const fs::path& root, IntegrityCheck integrity,
                 PackageDamage& damage) {
  const fs::path prefix = StackFolders{root}.prefix_of(part.name);
  const std::map<std::string, EnvironmentFile> listed = listed_files_of(prefix);
  for (const Artifact& package : part.artifacts) {
    const std::string stem =
        fs::path(replace_all(package.file_name, ".tar.bz2", ".conda")).stem().string();
    const fs::path list_file = prefix / "conda-meta" / (stem + ".json");
    const auto list = platform::file_facts(list_file);
    if (!list) continue;  // The user has replaced it with conda.
    const Json json = read_conda_list(list_file);
    if (!json.is_object()) {
      damage.of_conda.push_back(describe(Harm::edited, list_file, root));
      continue;
    }
    Strings files = json.value("files", Strings());
    std::erase_if(files, is_bytecode);
    if (is_taken_over_by_pip(prefix, files)) continue;
    damage.files_checked += files.size();
    std::vector<Harm> defects(files.size());
    parallel_for(files.size(), processor_count(), [&](std::size_t index) {
      const auto own = listed.find(files[index]);
      const fs::path file = place_of_conda_file(prefix / files[index], StackFolders{root});
      defects[index] = own == listed.end() ? find_conda_defect(file, *list)
                                           : find_listed_defect(file, own->second, integrity);
    });
    for (std::size_t index = 0; index < files.size(); ++index) {
      if (defects[index] == Harm::none) continue;
      const fs::path file = (prefix / files[index]).lexically_normal();
      if (defects[index] == Harm::edited &&
          is_of_another(file, list_packages(site_packages(lock, root)))) {
        continue;
      }
      if (defects[index] == Harm::edited) {
        damage.edited_of_conda.push_back(file.lexically_relative(root).generic_string());
      }
      damage.of_conda.push_back(describe(defects[index], file, root));
    }
  }
}

}  // namespace

PackageDamage find_package_damage(const Lock& lock, const fs::path& root, const Versions& built,
                                  IntegrityCheck integrity) {
  PackageDamage damage;
  for (const Part& part : lock.parts) {
    if (part.has_conda_packages()) check_conda(lock, part, root, integrity, damage);
  }
  check_wheels(lock, root, built, integrity, damage);
  return damage;
}

void settle_wheel_list(const InstalledPackage& package) {
  if (!package.is_surely_from_wheel() || package.installer() == own_installer) return;
  std::vector<RecordedFile> files = package.files();
  std::erase_if(files,
                [&](const RecordedFile& file) { return !is_present(package.place_of(file)); });
  if (!files.empty()) package.save_files(files);
}

void settle_conda_lists(const fs::path& prefix) {
  const auto is_absent = [&](const std::string& path) {
    return !is_bytecode(path) && !is_present(prefix / path);
  };
  for (const fs::path& file : list_folder(prefix / "conda-meta")) {
    const Json list = file.extension() == ".json" ? read_conda_list(file) : Json();
    Strings files = list.is_object() ? list.value("files", Strings()) : Strings();
    if (std::erase_if(files, is_absent) == 0) continue;
    Json whole = Json::parse(read_file(file));
    whole["files"] = files;
    write_file(file, to_text(whole));
  }
}

Strings conda_files_of(const fs::path& prefix, const InstalledPackage& package) {
  const std::string metadata = package.metadata.filename().string();
  for (const fs::path& file : list_folder(prefix / "conda-meta")) {
    if (file.extension() != ".json" || !has(read_file(file), metadata)) continue;
    const Json list = read_conda_list(file);
    Strings files = list.is_object() ? list.value("files", Strings()) : Strings();
    const auto is_its = [&](const std::string& path) {
      return has(path, "site-packages/" + metadata);
    };
    if (std::ranges::any_of(files, is_its)) return files;
  }
  return {};
}

Strings all_conda_files(const fs::path& prefix) {
  Strings files;
  for (const fs::path& file : list_folder(prefix / "conda-meta")) {
    const Json list = file.extension() == ".json" ? read_conda_list(file) : Json();
    if (list.is_object()) append(files, list.value("files", Strings()));
  }
  return files;
}

}  // namespace gpusetup
