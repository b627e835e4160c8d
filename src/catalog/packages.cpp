#include "catalog/packages.h"

namespace gpusetup {
namespace {

bool matches_pattern(std::string_view name, std::string_view pattern) {
  const std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return name == pattern;
  return name.size() + 1 >= pattern.size() && name.starts_with(pattern.substr(0, star)) &&
         name.ends_with(pattern.substr(star + 1));
}

const Strings cuda_build_names = {"no", "when-used", "for-card", "always"};

}  // namespace

std::string to_string(CudaBuild build) {
  return cuda_build_names.at(static_cast<std::size_t>(build));
}

std::optional<CudaBuild> cuda_build_named(const std::string& name) {
  const auto found = std::ranges::find(cuda_build_names, name);
  if (found == cuda_build_names.end()) return std::nullopt;
  return static_cast<CudaBuild>(found - cuda_build_names.begin());
}

const KnownPackage* PackageTables::find(const std::string& name) const {
  const auto found = std::ranges::find(known, name, &KnownPackage::name);
  return found == known.end() ? nullptr : &*found;
}

const BuildRules* PackageTables::build_rules_of(const std::string& name) const {
  const auto found = std::ranges::find(builds, name, &BuildRules::package);
  return found == builds.end() ? nullptr : &*found;
}

Releases PackageTables::releases_of(const std::string& name) const {
  Releases rows;
  for (const Release& row : releases) {
    if (row.package == name || row.component == name) rows.push_back(&row);
  }
  return rows;
}

Spelling PackageTables::spelling_of(const std::string& name, const std::string& list) const {
  const Spelling* found = nullptr;
  for (const Spelling& row : spellings) {
    if (!contains(row.lists, list) || !matches_pattern(name, row.pattern)) continue;
    if (row.pattern == name) return row;
    if (found == nullptr) found = &row;
  }
  return found == nullptr ? Spelling() : *found;
}

std::vector<const DatedReleases*> PackageTables::dated(const std::string& name,
                                                       const VersionRange& range) const {
  const std::string package = name_on_pypi(name);
  std::vector<const DatedReleases*> rows;
  for (const DatedReleases& row : dates) {
    if (row.package == package && row.versions.overlaps(range)) rows.push_back(&row);
  }
  return rows;
}

std::string name_on_pypi(const std::string& component) {
  return component == "pytorch" ? "torch" : component;
}

}  // namespace gpusetup
