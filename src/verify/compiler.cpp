#include <fmt/core.h>

#include "base/collections.h"
#include "base/embedded.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/programs.h"
#include "environment/folders.h"
#include "verify/program.h"
#include "verify/samples.h"

namespace gpusetup {
namespace {

std::string compiler_obstacle(const StackUnderTest& tested, const Machine& host) {
  const Lock& lock = tested.lock;
  if (!contains(lock[Part::toolkit].provides, "nvcc")) return lock[Part::toolkit].omission;
  if (lock.platform.os == Os::macos && !host.xcode) {
    return "this Mac has neither Xcode nor its command-line tools";
  }
  if (lock.platform.os != Os::windows) return lock[Part::compiler].omission;
  if (!lock.provides("msbuild_extensions")) return lock[Part::toolkit].omission;
  return tested.studio.obstacle.summary;
}

Program prepare_kernel(const fs::path& scratch, const std::string& obstacle) {
  write_file(scratch / "kernel/kernel.cu", embedded_files().at("src/verify/programs/kernel.cu"));
  return {.name = "kernel",
          .build = {"kernel.build", Stage::built},
          .run = {"kernel.run", Stage::ran_on_gpu},
          .folder = scratch / "kernel",
          .obstacle = obstacle};
}

bool is_kernel(const Program& program) { return program.build.name == "kernel.build"; }

/// The targets of the cards; with no card, the oldest that the sample and nvcc support.
std::vector<Version> targets_of(const Program& program, const Lock& lock, const Machine& machine) {
  std::vector<Version> targets = targets_for(machine, lock.targets);
  if (!targets.empty() || (program.tool.empty() && !program.oldest_card)) return targets;
  for (const Version& target : lock.targets) {
    if (target >= program.oldest_card) return {target};
  }
  return {};
}

/// nvcc by itself takes the first `gcc` on PATH, CMake gives it `CUDAHOSTCXX`, and PyTorch gives it
/// `CC`. A recipe's `env` or its conda packages can make those differ, and then each is tried.
void add_users_compilers(const StackUnderTest& tested, const CheckRunner& runner, Build& way) {
  const fs::path own = StackFolders{tested.generation.root}.compiler();
  const platform::Command plain = way.commands.front();
  Strings others;
  for (const std::string& name : {std::string("gcc"), value_of(runner.variables, "CUDAHOSTCXX"),
                                  value_of(runner.variables, "CC")}) {
    const std::string program = find_program(name, runner.variables).value_or(name).string();
    if (name.empty() || is_within(program, own) || contains(others, program)) continue;
    others.push_back(program);
    if (name == "gcc") continue;
    way.commands.push_back(plain);
    append(way.commands.back().arguments, {"-ccbin", program, "-lstdc++"});
  }
  if (others.empty()) return;
  way.compiler = join_with_and(others);
  way.suspicion =
      fmt::format("builds in this stack use {}, which is not the stack's own GCC", way.compiler);
}

Build way_to_build(const Program& program, const StackUnderTest& tested,
                   const CheckRunner& runner) {
  const Lock& lock = tested.lock;
  if (lock.platform.os == Os::windows) return build_with_msbuild(program, tested, runner);
  const bool predates_cuda_11 = lock.targets.empty() || lock.targets.back() < Version({8, 0});
  Build way = program.tool.empty()
                  ? build_with_nvcc(program, StackFolders{tested.generation.root}.nvcc(),
                                    predates_cuda_11, runner)
                  : (program.tool.filename() == "make" ? build_with_make : build_with_cmake)(
                        program, tested, runner);
  way.compiler = lock.platform.os == Os::macos
                     ? "Xcode's clang"
                     : "GCC " + value_of(lock[Part::compiler].versions, "gcc");
  if (is_kernel(program) && lock.platform.os == Os::linux) add_users_compilers(tested, runner, way);
  return way;
}

/// Runs the build. Returns nothing if the program was made, and otherwise the check's result.
std::optional<Check> carry_out(const Build& way, Program& program) {
  program.file = way.product;
  platform::remove_tree(program.file);
  platform::Outcome outcome;
  std::string said;
  for (const platform::Command& command : way.commands) {
    outcome = run_logged(command);
    said += outcome.output;
    if (!outcome.succeeded()) break;
  }
  if (outcome.succeeded() && fs::exists(program.file)) return std::nullopt;
  if (const std::string reason = reason_for_waiving(said); outcome.succeeded() && !reason.empty()) {
    return program.build.skipped("the sample waived itself: " + reason);
  }
  if (!program.targets.empty() && program.targets.front() < program.oldest_card) {
    return program.build.skipped(fmt::format("it needs compute capability {} or higher",
                                             program.oldest_card.value_or(Version()).text()));
  }
  const std::string failure =
      outcome.succeeded() ? "it made no `" + program.name + "`" : describe_failure(outcome);
  return program.build.failed(
      std::string(trim(fmt::format("{}: {}\n{}", way.tool, failure, way.suspicion))), outcome);
}

/// Copies a built sample into the stack, with the kernel files that it loads from its folder.
fs::path keep(const Program& program, const StackUnderTest& tested) {
  const fs::path folder = StackFolders{tested.generation.root}.sample_programs();
  fs::path kept = folder / program_file(program.name);
  if (fs::exists(kept)) return kept;
  for (const fs::path& file : list_folder(program.file.parent_path())) {
    if (file.extension() == ".fatbin" || file.extension() == ".ptx") {
      copy_writable(file, folder / (program.name + ".partial"));
      platform::move(folder / (program.name + ".partial"), folder / file.filename());
    }
  }
  copy_writable(program.file, folder / (program.name + ".partial"));
  platform::move(folder / (program.name + ".partial"), kept);
  return kept;
}

Check build(Program& program, const StackUnderTest& tested, const CheckRunner& runner) {
  if (!program.obstacle.empty()) return program.build.skipped(program.obstacle);
  // A program that can be run here is built for this machine, whatever the stack is for.
  program.targets =
      targets_of(program, tested.lock, runner.host.has_gpu() ? runner.host : tested.target.machine);
  const Build way = way_to_build(program, tested, runner);
  if (const auto unmade = carry_out(way, program)) return *unmade;
  if (!is_kernel(program) && tested.may_write) {
    return program.build.passed(keep(program, tested).string());
  }
  return program.build.passed(fmt::format("compiled with the stack's CUDA {} and {}",
                                          value_of(tested.lock[Part::toolkit].versions, "cuda"),
                                          way.compiler));
}

Check run(const Program& program, const CheckRunner& runner) {
  if (program.build.result == Result::skipped) return program.run.skipped(program.build.detail);
  if (program.build.result == Result::failed) return program.run.skipped("it did not build");
  if (!runner.host.has_gpu()) return program.run.skipped(no_gpu);
  if (program.needs.run == "window") {
    return program.run.skipped("it opens a window: run it yourself");
  }
  // CMake puts a sample's data beside the program; otherwise it is beside the sources.
  platform::Command command = runner.command(
      {program.file.string()}, program.tool.empty() ? program.folder : program.file.parent_path());
  if (!program.needs.run.empty()) command.arguments.push_back(program.needs.run);
  return is_kernel(program) ? run_check(program.run, command)
                            : judge_sample_run(program.run, run_logged(command));
}

}  // namespace

void check_compiler(const StackUnderTest& tested, CheckRunner& runner) {
  const Lock& lock = tested.lock;
  const bool asked_for_nvcc = lock.asks_for("nvcc");
  if (!asked_for_nvcc) return;
  const ScratchFolder scratch(runner.scratch);
  const std::string obstacle = compiler_obstacle(tested, runner.host);
  std::vector<Program> programs = prepare_samples(tested, runner, scratch.path(), obstacle);
  // With no nvcc, skipped samples already say so.
  if (contains(lock[Part::toolkit].provides, "nvcc") || programs.empty()) {
    programs.insert(programs.begin(), prepare_kernel(scratch.path(), obstacle));
  }
  parallel_for(programs.size(), processor_count(), [&](std::size_t index) {
    programs[index].build = build(programs[index], tested, runner);
    runner.announce(programs[index].build);
  });
  for (const Program& program : programs) {
    runner.checks.push_back(program.build);
    runner.add(run(program, runner));
  }

  const auto sample = std::ranges::find(programs, "vectorAdd", &Program::name);
  if (sample != programs.end() && sample->build.result == Result::passed) {
    check_profilers(tested, *sample, "vectorAdd", runner);
  } else {
    check_profilers(tested, programs.front(), "square_indices", runner);
  }
}

void check_other_compiler(const fs::path& nvcc, CheckRunner& runner) {
  const ScratchFolder scratch(runner.scratch);
  Program kernel = prepare_kernel(scratch.path(), "");
  // nvcc can list its targets from CUDA 11. Before that, the PTX of its default target is used.
  std::vector<Version> offered;
  for (const std::string& word :
       split(run_logged(runner.command({nvcc.string(), "--list-gpu-arch"})).output, "_\n")) {
    if (const auto number = Version::parse(word)) {
      offered.emplace_back(std::vector{number->part(0) / 10, number->part(0) % 10});
    }
  }
  std::ranges::sort(offered, std::less<>());
  kernel.targets = targets_for(runner.host, offered);
  kernel.build = carry_out(build_with_nvcc(kernel, nvcc, offered.empty(), runner), kernel)
                     .value_or(kernel.build.passed("compiled with " + nvcc.string()));
  runner.add(kernel.build);
  runner.add(run(kernel, runner));
}

}  // namespace gpusetup
