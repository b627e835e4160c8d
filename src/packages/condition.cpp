#include "packages/condition.h"

#include <fmt/core.h>

#include "base/files.h"
#include "environment/folders.h"
#include "packages/damage.h"
#include "store/outline.h"

namespace gpusetup {
namespace {

std::optional<fs::path> find_missing_program(const Generation& generation, const Lock& lock) {
  const StackFolders folders{generation.root};
  for (const auto& [part, file] : {std::pair(Part::python, folders.python().interpreter()),
                                   {Part::compiler, folders.compiler_names() / "g++"},
                                   {Part::java, folders.java().program("java")},
                                   {Part::opencl, folders.opencl_runtime()}}) {
    if (lock[part].has_conda_packages() && !fs::exists(file)) return file;
  }
  return std::nullopt;
}

bool has_damaged_links(const Generation& generation, const Lock& lock, IntegrityCheck integrity) {
  if (!lock.links_files()) return false;
  if (integrity == IntegrityCheck::dates && fs::exists(generation.contents_file()) &&
      matches_outline(generation.root, generation.outline_file())) {
    return false;
  }
  const auto contents = try_load_contents(generation.contents_file());
  return !contents || !find_damage(generation.root, *contents, integrity).empty();
}

}  // namespace

std::optional<Lock> lock_of(const Generation& generation) {
  return fs::exists(generation.record_file()) ? load_lock(generation.lock_file()) : std::nullopt;
}

Condition find_condition(const Generation& generation, const Lock& lock, IntegrityCheck integrity) {
  const Record record = generation.record();
  if (const auto move = generation.find_move(record)) {
    return {.beyond_repair = "its home was moved: " + move->cause};
  }
  if (const auto program = find_missing_program(generation, lock)) {
    return {.beyond_repair = fmt::format("`{}` is missing", program->string())};
  }
  const PackageDamage packages =
      find_package_damage(lock, generation.root, record.python_packages, integrity);
  if (!packages.of_conda.empty()) return {.beyond_repair = abridged(packages.of_conda)};
  return {.is_damaged = !packages.wheels.empty() || has_damaged_links(generation, lock, integrity)};
}

}  // namespace gpusetup
