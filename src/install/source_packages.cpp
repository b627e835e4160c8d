#include "install/source_packages.h"

#include <fmt/core.h>

#include "builds/in_place.h"
#include "environment/shell.h"
#include "install/wheels.h"
#include "recipe/requirement.h"
#include "tools/pip_build.h"

namespace gpusetup {
namespace {

Version version_of(const std::string& package, const Lock& lock, const fs::path& root) {
  return Version::leading(value_of(installed_packages(lock, root), package)).value_or(Version());
}

}  // namespace

SourceInstaller::SourceInstaller(const Lock& lock, Generation generation, const Machine& host,
                                 Toolbox& tools, Variables variables, fs::path draft)
    : generation_(std::move(generation)),
      builder_(lock, load_target(generation_, host, tools.catalog), host, tools),
      lock_(builder_.lock()),
      tools_(tools),
      variables_(std::move(variables)),
      draft_(std::move(draft)),
      builds_(load_builds(generation_)) {}

void SourceInstaller::install_packages(const std::vector<Artifact>& packages) {
  for (const Artifact& package : packages) {
    if (is_wheel(package)) continue;
    const ScratchFolder scratch(tools_.home.scratch());
    const bool stays = is_git_address(package.url) && GitAddress::parse(package.url).is_editable;
    const Source source =
        unpack_source(package, stays ? generation_.root / "src" : scratch.path(), tools_);
    install(source, source.digest);
  }
}

void SourceInstaller::install_folders() {
  for (const LocalFolder& folder : lock_.folders) {
    const Source source = source_in_folder(folder, tools_.catalog);
    try {
      install(source, folder.path);
    } catch (const Failure& failure) {
      // Without its kernels a project does not run, not even from its own folder.
      const bool has_kernels = source.cuda >= CudaBuild::for_card && builds_for_gpu(source, lock_);
      if (!folder.is_optional || has_kernels) throw;
      record({folder.path, SourceTree(folder.path).digest(folder.is_editable)});
      findings.push_back(not_honoured(
          "", fmt::format("the project's own package in `{}` is not installed", folder.path),
          failure.findings().front().cause,
          fmt::format("its code still runs from that folder. To try again, run `gpusetup run {} -- "
                      "pip install -e {}`",
                      lock_.name, as_typed(folder.path))));
    }
  }
}

std::optional<BuiltWheel> SourceInstaller::wheel_of(const Source& source, const std::string& id) {
  // A repair takes the very wheel that the generation has, whatever the caller's variables are now.
  if (const auto own = std::ranges::find(builds_, id, &PackageBuild::source);
      own != builds_.end() && own->wheel &&
      BuiltWheels(tools_.home, tools_.store).is_usable(*own->wheel)) {
    return own->wheel;
  }
  // An editable package of plain Python has nothing to keep, and its list of modules may change.
  const Version python = Version::leading(lock_[Part::python].versions.at("python")).value();
  if (python < Version({3, 6}) || (source.is_editable && !source.tree.is_native())) {
    return std::nullopt;
  }
  if (auto wheel = builder_.find(source)) {
    tools_.progress.say(source.title + " is built already");
    return wheel;
  }
  try {
    return builder_.build(source, generation_.root, variables_);
  } catch (const Failure& failure) {
    // Up to 23.0, pip runs `setup.py install` for a package that can make no wheel.
    if (source.tree.is_native() || version_of("pip", lock_, generation_.root) >= Version({23, 1})) {
      throw;
    }
    return std::nullopt;
  }
}

void SourceInstaller::install(const Source& source, const std::string& id) {
  const std::optional<BuiltWheel> wheel = wheel_of(source, id);
  if (!wheel) return install_with_pip(source);
  tools_.store.acquire({wheel->file},
                       draft_.empty() ? IntegrityCheck::dates : IntegrityCheck::hashes);
  const bool has_gpu_code = builder_.has_gpu_code(*wheel);
  if (!has_gpu_code) append(findings, builder_.judge_cpu_build(source));
  link_wheels(lock_, generation_.root, {wheel->file}, tools_.store, draft_);
  record({id, source.digest.empty() ? SourceTree(source.folder).digest(source.is_editable) : "",
          source.is_editable ? source.folder.string() : "", wheel,
          has_gpu_code ? targets_text(lock_) : ""});
  if (!source.is_editable) return;
  for (const InstalledPackage& package :
       list_packages(site_packages(lock_, draft_.empty() ? generation_.root : draft_))) {
    if (normalized_name(package.name) == wheel->file.name) move_editable(package, source.folder);
  }
  restore_in_place_files(generation_, lock_);
}

void SourceInstaller::install_with_pip(const Source& source) const {
  Variables variables = variables_;
  variables.insert(source.variables.begin(), source.variables.end());
  variables.merge(gpu_variables(source, lock_));
  build_packages(StackFolders{generation_.root}.python().interpreter(),
                 {(source.is_editable ? "--editable=" : "") + source.folder.string()}, source.title,
                 variables, tools_.home,
                 draft_.empty() ? draft_ : StackFolders{draft_}.python().root);
}

void SourceInstaller::record(const PackageBuild& build) {
  std::erase_if(builds_, [&](const PackageBuild& old) { return old.source == build.source; });
  builds_.push_back(build);
  save_builds(generation_, builds_);
}

}  // namespace gpusetup
