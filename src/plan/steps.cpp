#include "plan/steps.h"

#include <fmt/core.h>

#include "catalog/catalog.h"
#include "plan/folders.h"

namespace gpusetup {
namespace {

std::string describe_links(const Lock& lock, const StackFolders& folders) {
  Strings parts;
  if (lock.toolkit.is_wanted()) {
    parts.push_back(fmt::format("{} from {} into {}", describe(lock.toolkit.versions), lock.source,
                                folders.cuda().string()));
  }
  if (lock.provides("samples")) {
    parts.push_back("NVIDIA's samples into " + folders.sample_sources().string());
  }
  for (const Artifact& file : lock.files.artifacts) {
    parts.push_back(fmt::format("{} into {}", file.file_name, (folders.root / file.into).string()));
  }
  return join(parts, "; ");
}

std::string describe_wheels(const Lock& lock) {
  if (lock.framework.empty()) return "the recipe's Python packages";
  return describe({{lock.framework, lock.wheels.versions.at(lock.framework)}}) +
         (lock.wheels.pinned ? " (" + counted(lock.wheels.artifacts.size(), "package") + ")" : "");
}

void add_building_steps(const Lock& lock, const Situation& situation, std::vector<Step>& steps) {
  const StackFolders folders{situation.root};
  if (!lock.artifacts().empty()) {
    std::string summary = "check the files that are already downloaded";
    if (!lock.is_pinned()) {
      summary = "download and check the stack's files";
    } else if (!situation.missing.empty()) {
      summary = fmt::format("download and check {}, {}", counted(situation.missing.size(), "file"),
                            describe_size(situation.missing));
    }
    steps.push_back({Action::download, "download", summary});
  }
  const auto add_environment = [&](Action action, const char* id, const Part& part,
                                   const std::filesystem::path& folder) {
    if (part.artifacts.empty()) return;
    steps.push_back(
        {action, id, fmt::format("install {} in {}", describe(part.versions), folder.string())});
  };
  add_environment(Action::create_python, "python", lock.python, folders.python());
  add_environment(Action::create_compiler, "compiler", lock.compiler, folders.compiler());
  if (const std::string links = describe_links(lock, folders); !links.empty()) {
    steps.push_back({Action::link_files, "link", "put " + links});
  }
  if (lock.wheels.is_wanted()) {
    steps.push_back(
        {Action::install_wheels, "wheels",
         fmt::format("install {} in {}", describe_wheels(lock), folders.python().string())});
  }
}

}  // namespace

std::string to_string(Scope scope) { return scope == Scope::user ? "user" : "stack"; }

std::string describe_size(const std::vector<Artifact>& artifacts) {
  std::uint64_t bytes = 0;
  bool all_known = true;
  for (const Artifact& artifact : artifacts) {
    bytes += artifact.size.value_or(0);
    all_known = all_known && artifact.size;
  }
  if (all_known) return format_size(bytes);
  return bytes == 0 ? "of a size not yet known" : "at least " + format_size(bytes);
}

std::vector<Step> plan_steps(const Lock& lock, const Situation& situation) {
  std::vector<Step> steps;
  const std::string root = situation.root.string();
  const bool is_new = situation.installed == Situation::Installed::no;
  if (is_new) add_building_steps(lock, situation, steps);
  if (situation.installed == Situation::Installed::damaged) {
    steps.push_back(
        {Action::repair_files, "repair", "restore changed or missing files in " + root});
  }
  if (situation.verify) {
    const Strings& samples = lock.sample_names;
    steps.push_back({Action::verify, "verify",
                     "verify the stack" + (samples.empty() ? "" : ", with " + join(samples))});
  }
  if (is_new) {
    steps.push_back(
        {Action::make_current, "switch", fmt::format("make {} the current `{}`", root, lock.name)});
  }
  if (!situation.activate_in.empty()) {
    steps.push_back({Action::activate, "activate",
                     fmt::format("make `{}` the default for new shells, in {}", lock.name,
                                 situation.activate_in),
                     Scope::user});
  }
  return steps;
}

}  // namespace gpusetup
