#include "resolve/candidates.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "base/collections.h"

namespace gpusetup {
namespace {

/// Reorders newest-first releases by how many distinct versions lie between each and `target`.
template <typename Release>
void order_by_distance(std::vector<const Release*>& releases, const Version& target) {
  const VersionRange same(target);
  std::vector<std::pair<int, const Release*>> ranked;
  int versions = 0;
  int newer_versions = 0;
  for (const Release* release : releases) {
    if (ranked.empty() || release->version != ranked.back().second->version) ++versions;
    if (release->version >= same.below()) newer_versions = versions;
    ranked.emplace_back(versions, release);
  }
  for (auto& [rank, release] : ranked) {
    rank = rank > newer_versions ? rank - newer_versions : newer_versions - rank + 1;
    if (same.admits(release->version)) rank = 0;
  }
  std::ranges::stable_sort(ranked, {}, [](const auto& entry) { return entry.first; });
  std::ranges::transform(ranked, releases.begin(), [](const auto& entry) { return entry.second; });
}

template <typename Release, typename Test>
std::vector<const Release*> select(const std::vector<Release>& releases, Test is_wanted) {
  std::vector<const Release*> wanted;
  for (const Release& release : releases) {
    if (is_wanted(release)) wanted.push_back(&release);
  }
  return wanted;
}

template <typename Release>
std::vector<const Release*> in_range(const std::vector<Release>& releases,
                                     const VersionRange& range) {
  return select(releases, [&](const Release& release) { return range.admits(release.version); });
}

bool is_for(const FrameworkBuild& build, const Machine& machine) {
  return build.platforms.includes(machine.package_os()) &&
         (!machine.arch || build.platforms.includes(*machine.arch));
}

std::vector<const FrameworkBuild*> find_builds(const Recipe& recipe, const Machine& machine,
                                               const Catalog& catalog) {
  const VersionConstraint constraint = value_of(recipe.constraints, recipe.framework);
  auto builds = select(catalog.builds_of(recipe.framework), [&](const FrameworkBuild& build) {
    const bool is_meant = constraint.build.empty()
                              ? build.uses_gpu == recipe.uses_gpu && build.build != custom_build
                              : build.build == constraint.build;
    return is_meant && constraint.range.overlaps(build.releases) && is_for(build, machine);
  });
  std::ranges::stable_sort(builds, [](const FrameworkBuild* left, const FrameworkBuild* right) {
    return std::tie(left->version, left->is_default) > std::tie(right->version, right->is_default);
  });
  return builds;
}

/// A named CUDA selects the builds that were made for it, or failing that the ones that may run
/// with it. Returns the releases that those builds can then have.
VersionRange select_by_cuda(const VersionRange& named, std::vector<const FrameworkBuild*>& builds) {
  const auto keep_if_any = [&](const auto& suits) {
    if (std::ranges::none_of(builds, suits)) return false;
    std::erase_if(builds, std::not_fn(suits));
    return true;
  };
  if (keep_if_any([&](const FrameworkBuild* build) { return build->cuda.overlaps(named); })) {
    return named;
  }
  const bool may_run = keep_if_any([&](const FrameworkBuild* build) {
    return build->cuda_untested && build->cuda_untested->overlaps(named);
  });
  // A wheel that brings its CUDA runs on that one, whichever was named.
  return may_run && std::ranges::all_of(builds, &FrameworkBuild::brings_cuda) ? VersionRange()
                                                                              : named;
}

}  // namespace

Candidates find_candidates(const Recipe& recipe, const Machine& machine, const Catalog& catalog,
                           const Preferences& preferences) {
  if (recipe.suits_any_machine()) return {};
  auto builds = find_builds(recipe, machine, catalog);
  const VersionRange cuda_range = select_by_cuda(recipe.range("cuda"), builds);
  Candidates candidates{
      .builds = std::move(builds),
      .cuda = select(catalog.cuda.rows(),
                     [&](const CudaRelease& cuda) {
                       return cuda.is_in(cuda_range) &&
                              !preferences.unavailable_cuda.contains(cuda.version);
                     }),
      .cudnn = in_range(catalog.cudnn.rows(), recipe.range("cudnn")),
      .pythons = in_range(catalog.pythons, recipe.range("python"))};

  for (const auto& [component, version] : preferences.close_to) {
    if (component == "cuda") order_by_distance(candidates.cuda, version);
    if (component == "cudnn") order_by_distance(candidates.cudnn, version);
    if (component == "python") order_by_distance(candidates.pythons, version);
    if (component == recipe.framework) order_by_distance(candidates.builds, version);
  }
  move_to_front(candidates.pythons, std::mem_fn(&PythonRelease::settled));
  if (const auto kept = Version::leading(value_of(preferences.keep, recipe.framework))) {
    move_to_front(candidates.builds,
                  [&](const FrameworkBuild* build) { return build->releases.admits(*kept); });
  }
  return candidates;
}

Finding explain_no_build(const Recipe& recipe, const Machine& machine, const Catalog& catalog) {
  const VersionConstraint& constraint = recipe.constraints.at(recipe.framework);
  const std::string name = display_name(recipe.framework);
  const std::string system =
      to_string(machine.package_os()) + (machine.arch == Arch::aarch64 ? " on Arm" : "");
  Strings builds;
  std::string last_with_device;
  for (const FrameworkBuild& build : catalog.builds_of(recipe.framework)) {
    if (!is_for(build, machine)) continue;
    if (constraint.range.overlaps(build.releases)) add_once(builds, build.build);
    if (last_with_device.empty() && build.uses_gpu == recipe.uses_gpu) {
      last_with_device = build.version.text();
    }
  }
  if (!constraint.build.empty()) {
    return {.code = "no-such-build",
            .summary = fmt::format("there is no {} {}", name, constraint.text()),
            .cause = fmt::format("its builds for {} are {}, not {}", system,
                                 builds.empty() ? "none" : join(builds), constraint.build),
            .remedy = "name one of those, or none"};
  }
  const std::string device = recipe.uses_gpu ? "GPU" : "CPU";
  return {.code = "os-unsupported",
          .summary =
              fmt::format("{} {} has no {} build for {}", name, constraint.text(), device, system),
          .cause = last_with_device.empty() ? "no release has had one"
                                            : "the last release with one is " + last_with_device,
          .remedy = machine.os == Os::windows && recipe.uses_gpu
                        ? "use WSL2, or `device: cpu`"
                        : "choose another release or device"};
}

}  // namespace gpusetup
