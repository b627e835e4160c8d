#include <fmt/core.h>

#include "base/files.h"
#include "base/programs.h"
#include "verify/checks.h"

namespace gpusetup {
namespace {

/// A cached build would prove nothing, and make the two times the same.
platform::Command with_no_cache(const Strings& arguments, const ScratchFolder& folder,
                                const CheckRunner& runner) {
  platform::Command command = runner.inspection(arguments);
  command.environment["POCL_CACHE_DIR"] = folder.path().string();
  command.environment["CUDA_CACHE_DISABLE"] = "1";
  return command;
}

Check check_device(const Check& check, std::size_t number, const std::string& title,
                   const CheckRunner& runner) {
  const ScratchFolder kept(runner.scratch);
  Strings seen;
  for (const std::string form : {"source", "binary"}) {
    const ScratchFolder cache(runner.scratch);
    Check part = run_check(check, with_no_cache({"opencl-" + form, std::to_string(number),
                                                 (kept.path() / "binary").string()},
                                                cache, runner));
    if (part.result == Result::failed) {
      part.detail = fmt::format("{}, from {}: {}", title, form, part.detail);
      return part;
    }
    seen.push_back(part.detail);
  }
  return check.passed(fmt::format("{}: {}", title, join(seen, "; ")));
}

void check_devices(const std::string& listing, CheckRunner& runner) {
  const Strings devices = split(listing, "\n");
  std::map<std::string, int> seen;
  for (std::size_t number = 0; number < devices.size(); ++number) {
    const Strings words = split(devices[number], "\t");
    const std::string name = fmt::format("opencl.{}.{}", words.front(), seen[words.front()]++);
    runner.add(check_device({name, Stage::ran_in_opencl}, number, words.back(), runner));
  }
}

platform::Outcome list_devices(const std::string& stack, const CheckRunner& runner) {
  const ScratchFolder cache(runner.scratch);
  platform::Outcome outcome = run_logged(with_no_cache({"opencl-devices", stack}, cache, runner));
  if (!outcome.succeeded()) return outcome;
  // A platform may print whatever it likes.
  Strings lines = split(outcome.output, "\n");
  std::erase_if(lines, [](const std::string& line) {
    return !line.starts_with("cpu\t") && !line.starts_with("gpu\t") && !line.starts_with("other\t");
  });
  outcome.output = join(lines, "\n");
  return outcome;
}

Check judge_listing(const platform::Outcome& outcome, const Lock& lock) {
  const Check check{"opencl"};
  if (!outcome.succeeded()) return check.failed(describe_failure(outcome), outcome);
  const std::size_t devices = split(outcome.output, "\n").size();
  if (lock.provides("pocl") && !has(outcome.output, "Portable Computing Language")) {
    return check.failed(
        "the loader does not find the stack's PoCL; OCL_ICD_VENDORS, "
        "OPENCL_VENDOR_PATH or POCL_DEVICES may hide it",
        outcome);
  }
  if (devices == 0) {
    return check.skipped("this machine has no OpenCL device; `pocl: true` brings one for the CPU");
  }
  return check.passed("the loader finds " + counted(devices, "device"));
}

/// Nothing if the GPUs that the machine has are among the devices.
std::optional<Check> judge_missing_gpu(const std::string& listing, const Machine& host) {
  const Check check{"opencl.gpu", Stage::ran_on_gpu};
  const bool lists_gpu = has("\n" + listing, "\ngpu\t");
  if (!host.has_gpu()) return lists_gpu ? std::nullopt : std::optional(check.skipped(no_gpu));
  if (has(listing, "(NVIDIA CUDA)") || (host.os == Os::macos && lists_gpu)) return std::nullopt;
  if (host.is_wsl2) return check.skipped("NVIDIA's driver has no OpenCL in WSL2");
  return check.failed(
      "NVIDIA's platform is missing: it needs the driver's OpenCL library, which some "
      "distributions "
      "package apart, as Debian does in `nvidia-opencl-icd`");
}

}  // namespace

void check_opencl(const StackUnderTest& tested, CheckRunner& runner) {
  const Lock& lock = tested.lock;
  if (!lock[Part::opencl].is_wanted()) return;
  // Windows takes the driver's loader before any on PATH.
  const bool has_own_loader =
      lock.platform.os == Os::linux && !lock[Part::opencl].artifacts.empty();
  const platform::Outcome outcome =
      list_devices(has_own_loader ? tested.generation.root.string() : anywhere, runner);
  runner.add(judge_listing(outcome, lock));
  if (!outcome.succeeded()) return;
  check_devices(outcome.output, runner);
  if (const auto missing = judge_missing_gpu(outcome.output, runner.host)) runner.add(*missing);
}

void check_other_opencl(CheckRunner& runner) {
  const platform::Outcome outcome = list_devices(anywhere, runner);
  if (outcome.succeeded()) {
    check_devices(outcome.output, runner);
  } else if (outcome.end != platform::Outcome::End::exited) {
    runner.add(Check{"opencl"}.failed(describe_failure(outcome), outcome));
  }
}

}  // namespace gpusetup
