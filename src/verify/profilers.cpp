#include <fmt/core.h>

#include "base/collections.h"
#include "base/files.h"
#include "base/programs.h"
#include "environment/folders.h"
#include "verify/program.h"

namespace gpusetup {
namespace {

struct Trial {
  std::string profiler;
  Strings start;                   ///< Arguments that need no GPU and no screen.
  std::optional<Strings> profile;  ///< What goes before the program, if it has a command line.
};

const std::vector<Trial> trials = {
    {"nsys",
     {"--version"},
     Strings{"profile", "--trace=cuda", "--sample=none", "--stats=true", "-o", "report"}},
    {"ncu", {"--version"}, Strings()},
    {"nvprof", {"--version"}, Strings()},
    // This loads all of Eclipse, which is where a newer Java fails.
    {"nvvp",
     {"-nosplash", "--launcher.suppressErrors", "-consoleLog", "-data", "@none", "-configuration",
      "state", "-initialize"}},
};

fs::path file_of(const std::string& profiler, const StackUnderTest& tested) {
  const StackFolders folders{tested.generation.root};
  if (profiler == "nvprof") return folders.cuda() / "bin" / program_file(profiler);
  return folders.profilers() / (profiler + (platform::is_windows() ? ".cmd" : ""));
}

Check judge_start(const Check& check, const Trial& trial, const platform::Outcome& outcome,
                  const Lock& lock) {
  if (!outcome.succeeded()) return check.failed(describe_failure(outcome), outcome);
  if (!trial.profile) {
    return check.passed("it starts on the stack's Java " +
                        value_of(lock[Part::java].versions, "java"));
  }
  const std::string version = last_lines(outcome.output, 1);
  return has(lower(version), "version") ? check.passed(version)
                                        : check.failed("it does not say its version", outcome);
}

Check judge_profile(const Check& check, const platform::Outcome& outcome,
                    const std::string& kernel) {
  const std::string said = outcome.output + outcome.errors;
  // That is the driver's default, and no fault of the stack.
  if (has(said, "ERR_NVGPUCTRPERM")) {
    return check.skipped("only administrators may profile here (ERR_NVGPUCTRPERM)", outcome);
  }
  if (!outcome.succeeded()) return check.failed(describe_failure(outcome), outcome);
  if (has(said, kernel)) {
    return check.passed(fmt::format("the kernel `{}` is in its profile", kernel));
  }
  return check.failed(
      fmt::format("the kernel `{}` is not in its profile:\n{}", kernel, last_lines(said, 8)),
      outcome);
}

}  // namespace

void check_profilers(const StackUnderTest& tested, const Program& program,
                     const std::string& kernel, CheckRunner& runner) {
  const Lock& lock = tested.lock;
  for (const Trial& trial : trials) {
    if (!lock.asks_for(trial.profiler)) continue;
    const Check starts{"profiler." + trial.profiler};
    const fs::path file = file_of(trial.profiler, tested);
    if (!fs::exists(file) || (!trial.profile && !lock[Part::java].omission.empty())) {
      runner.add(starts.skipped(fs::exists(file)
                                    ? lock[Part::java].omission
                                    : fmt::format("{} has no {} that can be unpacked for this CUDA",
                                                  lock.source, trial.profiler)));
      continue;
    }
    const ScratchFolder scratch(runner.scratch);
    const auto run = [&](const Strings& arguments) {
      platform::Command command = runner.command({file.string()}, scratch.path());
      append(command.arguments, arguments);
      command.environment["HOME"] = scratch.path().string();  // Each leaves folders there.
      return run_logged(command);
    };
    runner.add(judge_start(starts, trial, run(trial.start), lock));
    if (!trial.profile) continue;

    const Check profiles{starts.name + ".run", Stage::ran_on_gpu};
    if (!runner.host.has_gpu() || program.build.result != Result::passed) {
      runner.add(profiles.skipped(runner.host.has_gpu() ? "no program was built for it" : no_gpu));
      continue;
    }
    // Rename the program, or its name in the output could be mistaken for its kernel's.
    const fs::path copy = fs::path(".") / program_file("profiled");
    copy_writable(program.file, scratch.path() / copy);
    Strings arguments = *trial.profile;
    arguments.push_back(copy.string());
    runner.add(judge_profile(profiles, run(arguments), kernel));
  }
}

}  // namespace gpusetup
