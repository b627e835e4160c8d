#include <fmt/core.h>

#include "base/collections.h"
#include "base/embedded.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/programs.h"
#include "plan/folders.h"
#include "verify/checks.h"
#include "verify/samples.h"

namespace gpusetup {
namespace {

/// One program to build with the stack's nvcc and run on the GPU.
struct Program {
  std::string name;
  Check build;
  Check run;
  fs::path folder;       ///< Holds its sources; `../common` holds the samples' headers.
  std::string obstacle;  ///< Why it cannot be built, if it cannot.
};

Program program_named(const std::string& name, const std::string& check, const fs::path& scratch) {
  return {.name = name,
          .build = {check + ".build", Stage::built},
          .run = {check + ".run", Stage::ran_on_gpu},
          .folder = scratch / check};
}

std::string compiler_obstacle(const Lock& lock) {
  if (!contains(lock.toolkit.provides, "nvcc")) return lock.toolkit.gap;
  return lock.compiler.gap;
}

/// For each card the newest target that it runs, with PTX in case it is newer than them all.
Strings architecture_flags(const Subject& subject) {
  Strings flags;
  for (const Gpu& gpu : subject.host.known_gpus()) {
    std::string target;
    for (const Version& offered : subject.lock.targets) {
      if (offered <= gpu.capability) target = replace_all(offered.text(), ".", "");
    }
    if (target.empty()) continue;
    add_once(flags, fmt::format("-gencode=arch=compute_{0},code=[sm_{0},compute_{0}]", target));
  }
  return flags;
}

/// Sources are copied because they may be read-only, and so that nvcc, which builds shell commands
/// from its arguments, never sees a path of the user's.
void copy_files(const fs::path& from, const fs::path& to, bool with_folders) {
  fs::create_directories(to);
  for (const fs::path& entry : list_folder(from)) {
    if (fs::is_regular_file(entry)) fs::copy_file(entry, to / entry.filename());
    if (with_folders && fs::is_directory(fs::symlink_status(entry))) {
      copy_files(entry, to / entry.filename(), true);
    }
  }
}

std::vector<Program> prepare_samples(const Subject& subject, const fs::path& scratch) {
  const Lock& lock = subject.lock;
  std::string obstacle = compiler_obstacle(lock);
  if (obstacle.empty()) obstacle = lock.samples.gap;
  const fs::path root = lock.samples_path.empty()
                            ? StackFolders{subject.generation.root}.sample_sources()
                            : fs::path(lock.samples_path);
  const SampleTree tree =
      obstacle.empty() && !lock.sample_names.empty() ? scan_samples(root) : SampleTree();
  if (!tree.common.empty()) copy_files(tree.common, scratch / "common", false);
  Strings known;
  for (const auto& [name, folder] : tree.samples) known.push_back(name);

  std::vector<Program> programs;
  for (const std::string& name : lock.sample_names) {
    Program& program = programs.emplace_back(program_named(name, "sample." + name, scratch));
    program.obstacle = obstacle;
    if (tree.samples.contains(name)) {
      copy_files(tree.samples.at(name), program.folder, true);
    } else if (obstacle.empty()) {
      program.obstacle = fmt::format("there is no sample `{}` in {}", name, root.string());
      if (!known.empty()) {
        program.obstacle += fmt::format("; did you mean `{}`?", nearest_spelling(name, known));
      }
    }
  }
  return programs;
}

Program prepare_kernel(const Lock& lock, const fs::path& scratch) {
  Program kernel = program_named("kernel", "kernel", scratch);
  kernel.obstacle = compiler_obstacle(lock);
  write_file(kernel.folder / "kernel.cu", embedded_files().at("src/verify/programs/kernel.cu"));
  return kernel;
}

Check build(const Program& program, const Subject& subject) {
  if (!program.obstacle.empty()) return program.build.skipped(program.obstacle);
  const StackFolders folders{subject.generation.root};
  // The host compiler is the stack's too: nvcc takes the first `gcc` on PATH.
  platform::Command nvcc{.arguments = {folders.nvcc().string(), "-Wno-deprecated-gpu-targets",
                                       "-I../common", "-o", "program"},
                         .environment = subject.variables,
                         .directory = program.folder,
                         .time_limit = cpu_time_limit};
  if (subject.lock.targets.empty() || subject.lock.targets.back() < Version({8, 0})) {
    nvcc.arguments.emplace_back("-std=c++11");  // Not yet the default before CUDA 11.
  }
  nvcc.environment["TMPDIR"] = ".";
  append(nvcc.arguments, architecture_flags(subject));
  append(nvcc.arguments, source_files(program.folder));
  fs::remove(program.folder / "program");
  const platform::Outcome outcome = platform::run(nvcc);
  if (!outcome.succeeded() || !fs::exists(program.folder / "program")) {
    return program.build.failed("nvcc: " + describe_failure(outcome));
  }

  const std::string built = fmt::format("compiled with the stack's CUDA {} and GCC {}",
                                        value_of(subject.lock.toolkit.versions, "cuda"),
                                        value_of(subject.lock.compiler.versions, "gcc"));
  if (program.name == "kernel" || !subject.may_write) return program.build.passed(built);
  const fs::path kept = folders.sample_programs() / program.name;
  if (!fs::exists(kept)) {
    fs::create_directories(kept.parent_path());
    fs::copy_file(program.folder / "program", kept);
  }
  return program.build.passed(kept.string());
}

Check run(const Program& program, const Subject& subject) {
  if (program.build.result != Result::passed) {
    return program.run.skipped(program.obstacle.empty() ? "it did not build" : program.obstacle);
  }
  if (!subject.host.has_gpu()) return program.run.skipped(no_gpu);
  const platform::Command command{.arguments = {(program.folder / "program").string()},
                                  .environment = subject.variables,
                                  .directory = program.folder,
                                  .time_limit = gpu_time_limit};
  return program.name == "kernel" ? run_check(program.run, command)
                                  : judge_sample_run(program.run, platform::run(command));
}

}  // namespace

Checks check_compiler(const Subject& subject) {
  const Lock& lock = subject.lock;
  const bool has_nvcc = contains(lock.toolkit.provides, "nvcc");
  const bool asked_for_nvcc = contains(split(lock.toolkit.request, ",;"), "nvcc");
  if (!asked_for_nvcc) return {};
  const ScratchFolder scratch(subject.scratch);
  std::vector<Program> programs = prepare_samples(subject, scratch.path());
  // With no nvcc, skipped samples already say so.
  if (has_nvcc || programs.empty()) {
    programs.insert(programs.begin(), prepare_kernel(lock, scratch.path()));
  }
  parallel_for(programs.size(), processor_count(),
               [&](std::size_t index) { programs[index].build = build(programs[index], subject); });
  Checks checks;
  for (const Program& program : programs) append(checks, {program.build, run(program, subject)});
  return checks;
}

}  // namespace gpusetup
