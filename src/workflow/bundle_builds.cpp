#include "workflow/bundle_builds.h"

#include <fmt/core.h>

#include "builds/wheel_builder.h"
#include "install/installer.h"
#include "lock/lock_file.h"

namespace gpusetup {
namespace {

/// Nothing unless the home or the bundle has them all.
std::optional<std::vector<BuiltWheel>> find_all(const WheelBuilder& builder, Toolbox& tools) {
  std::vector<BuiltWheel> wheels;
  const auto find = [&](const Source& source) {
    const auto wheel = builder.find(source);
    if (wheel) wheels.push_back(*wheel);
    return wheel || (source.is_editable && !source.tree.is_native());
  };
  for (const Artifact& package : builder.lock()[Part::wheels].artifacts) {
    if (is_wheel(package)) continue;
    const ScratchFolder scratch(tools.home.scratch());
    tools.store.acquire({package});
    if (!find(unpack_source(package, scratch.path(), tools))) return std::nullopt;
  }
  for (const LocalFolder& folder : builder.lock().folders) {
    if (!find(source_in_folder(folder, tools.catalog))) return std::nullopt;
  }
  return wheels;
}

std::vector<BuiltWheel> wheels_for(Context& context, const Lock& lock, const Machine& machine,
                                   Toolbox& tools) {
  const StackTarget target{machine, context.settings.allowed};
  if (auto wheels = find_all(WheelBuilder(lock, target, context.host(), tools), tools)) {
    return *wheels;
  }
  context.progress().say("building the source packages for " + describe_kind(machine));
  const ScratchFolder scratch(tools.home.scratch());
  const Generation generation{lock.name, 1, scratch.path()};
  return build_wheels({.lock = lock,
                       .generation = generation,
                       .state = {.root = generation.root, .verify = false},
                       .host = context.host(),
                       .target = target,
                       .catalog = context.catalog()},
                      tools);
}

Finding left_to_machines(const Machine& machine, const std::string& cause) {
  return {.code = "not-prebuilt",
          .severity = Severity::note,
          .summary = fmt::format("each machine builds the source packages itself ({})",
                                 describe_kind(machine)),
          .cause = cause};
}

}  // namespace

std::vector<BuiltWheel> build_for_bundle(Context& context, const std::vector<Lock>& locks,
                                         const std::vector<Machine>& machines,
                                         const fs::path& folder, Findings& findings) {
  FetchSettings from_bundle = context.tools().fetcher.settings();
  from_bundle.mirror = folder.string();
  Toolbox tools(context.home(), from_bundle, context.catalog(), context.progress());
  std::vector<BuiltWheel> all;
  for (std::size_t index = 0; index < locks.size(); ++index) {
    const Machine& machine = machines[index];
    Lock lock = locks[index];
    // An editable package is built where its folder is.
    std::erase_if(lock.folders, [](const LocalFolder& own) { return own.is_editable; });
    if (std::ranges::all_of(lock[Part::wheels].artifacts, is_wheel) && lock.folders.empty()) {
      continue;
    }
    if (lock.platform != context.host().platform()) {
      findings.push_back(left_to_machines(machine, "they can only be built on such a system"));
      continue;
    }
    try {
      for (const BuiltWheel& wheel : wheels_for(context, lock, machine, tools)) {
        if (machine.glibc && machine.glibc < wheel.glibc) {
          add_once(findings,
                   left_to_machines(machine, "this machine's glibc is newer than theirs"));
        } else if (std::ranges::none_of(all, [&](const BuiltWheel& other) {
                     return other.key == wheel.key && other.file.digest == wheel.file.digest;
                   })) {
          all.push_back(wheel);
        }
      }
    } catch (const Failure& failure) {
      // The lab's machines may have a compiler or a library that this one lacks.
      if (lock.compiles_cuda) throw;
      const Finding& reason = failure.findings().front();
      findings.push_back(
          as_warning(left_to_machines(machine, reason.summary + "\n" + reason.cause)));
    }
  }
  return all;
}

}  // namespace gpusetup
