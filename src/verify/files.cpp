#include <fmt/core.h>

#include <algorithm>

#include "base/collections.h"
#include "claims/claimed_files.h"
#include "packages/damage.h"
#include "store/contents.h"
#include "verify/checks.h"

namespace gpusetup {
namespace {

/// Visual Studio's files are left out: another stack's may rightly be in their place.
Strings find_damaged_copies(const Generation& generation) {
  WantedFiles wanted;
  for (const Copy& copy : generation.record().copies) {
    if (copy.is_toolkit()) add_wanted_files(generation, copy, wanted);
  }
  Contents contents;
  for (const auto& [path, file] : wanted) contents[path] = file.entry;
  return find_damage({}, contents, IntegrityCheck::hashes);
}

Check compare_hashes(const StackUnderTest& tested) {
  const Check check{"files"};
  const auto contents = load_contents(tested.generation.contents_file());
  if (!contents) return check.failed("the list of the stack's files is missing");
  Strings damaged = find_damage(tested.generation.root, *contents, IntegrityCheck::hashes);
  if (tested.checks_copies) append(damaged, find_damaged_copies(tested.generation));
  if (damaged.empty()) {
    const auto files = std::ranges::count_if(
        *contents, [](const auto& entry) { return entry.second.kind == TreeEntry::Kind::file; });
    return check.passed(counted(static_cast<std::size_t>(files), "file") + " as unpacked, by hash");
  }
  return check.failed(
      fmt::format("{} changed or missing: {}", counted(damaged.size(), "file"), abridged(damaged)));
}

}  // namespace

void check_files(const StackUnderTest& tested, CheckRunner& runner) {
  if (tested.lock.links_files()) runner.add(compare_hashes(tested));
}

void check_packages(const StackUnderTest& tested, CheckRunner& runner) {
  const Check check{"packages"};
  const PackageDamage damage = find_package_damage(
      tested.lock, tested.generation.root, tested.python_packages, tested.package_integrity);
  Strings problems = damage.of_conda;
  append(problems, damage.of_wheels);
  if (!problems.empty()) {
    runner.add(check.failed(abridged(problems)));
  } else if (damage.files_checked > 0) {
    runner.add(check.passed(counted(damage.files_checked, "file") + " as installed"));
  }
}

}  // namespace gpusetup
