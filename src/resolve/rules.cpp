#include "resolve/rules.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/collections.h"

namespace gpusetup {
namespace {

std::string title(const CudaRelease& cuda) { return "CUDA " + cuda.version.text(); }
std::string title(const CudnnRelease& cudnn) { return "cuDNN " + cudnn.version.text(); }

/// What a program has compiled in, as far as is known.
struct GpuCode {
  std::string owner;
  std::optional<Version> lowest;
  std::vector<Version> machine_code;
  std::vector<Version> ptx;
  std::string
      extent;  ///< What it supports in words, where `machine_code` is only inferred from that.
};

/// Machine code runs on later minors of its own generation; only PTX reaches later generations.
void judge_gpu(const GpuCode& code, const Gpu& gpu, Findings& findings) {
  if (!gpu.capability) return;
  const Version& capability = *gpu.capability;
  const auto runs_natively = [&](const Version& target) {
    return target.part(0) == capability.part(0) && target <= capability;
  };
  const auto is_reachable = [&](const Version& target) { return target <= capability; };
  const std::string card = gpu.name.empty() ? "this GPU" : "the " + gpu.name;
  const std::string fact = fmt::format("{} has compute capability {}", card, capability.text());

  const bool below_floor = code.lowest && capability < *code.lowest;
  if (!below_floor &&
      (code.machine_code.empty() || std::ranges::any_of(code.machine_code, runs_natively))) {
    return;
  }
  if (!below_floor && std::ranges::any_of(code.ptx, is_reachable)) {
    findings.push_back(
        {.code = "gpu-needs-jit",
         .severity = Severity::warning,
         .summary = fmt::format("{} has no machine code for {}", code.owner, card),
         .cause = fact + ", so the driver must compile PTX for it at first use",
         .remedy = "expect a first start of many minutes, and set CUDA_CACHE_MAXSIZE=4294967296 "
                   "under `env` so that the result is kept"});
    return;
  }
  const bool too_old = below_floor || capability < code.machine_code.back();
  findings.push_back(
      {.code = too_old ? "gpu-too-old" : "gpu-too-new",
       .summary = fmt::format("{} cannot drive {}", code.owner, card),
       .cause = below_floor
                    ? fmt::format("it needs {} or higher, and {}", code.lowest->text(), fact)
                    : fmt::format("{}, and {}",
                                  code.extent.empty() ? "it has code for " + join(code.machine_code)
                                                      : code.extent,
                                  fact),
       .remedy = fmt::format("choose {} release", too_old ? "an older" : "a newer")});
}

void judge_gpus(const GpuCode& code, const Machine& machine, Findings& findings) {
  if (!machine.gpus) return;
  for (const Gpu& gpu : *machine.gpus) {
    Findings found;
    judge_gpu(code, gpu, found);
    for (const Finding& finding : found) add_once(findings, finding);
  }
}

void judge_glibc(const std::string& owner, const std::optional<Version>& needed,
                 const Machine& machine, Findings& findings) {
  if (!needed || !machine.glibc || machine.glibc->reaches(*needed)) return;
  findings.push_back({.code = "glibc-too-old",
                      .summary = owner + " does not load on this Linux",
                      .cause = fmt::format("it needs glibc {} or newer, and the machine has {}",
                                           needed->text(), machine.glibc->text()),
                      .remedy = "choose an older release, or upgrade the distribution"});
}

Finding driver_too_old(const std::string& owner, const std::string& needed,
                       const std::string& found) {
  return {.code = "driver-too-old",
          .summary = fmt::format("{} cannot run on this machine's driver", owner),
          .cause = fmt::format("it needs {} or newer, and the machine has {}", needed, found),
          .remedy = fmt::format("install {} or newer, or choose an older release", needed)};
}

void judge_driver(const CudaRelease& cuda, CudaUse use, const Machine& machine,
                  Findings& findings) {
  const auto full = cuda.driver.on(machine.driver_os());
  const auto compatible = cuda.compatible_driver.on(machine.driver_os());
  if (!full || machine.lacks_gpu()) return;

  std::string found;
  bool runs_machine_code = false;
  if (machine.driver) {
    if (machine.driver->reaches(*full)) return;
    found = machine.driver->text();
    runs_machine_code = compatible && machine.driver->reaches(*compatible);
  } else if (machine.driver_cuda) {
    if (machine.driver_cuda->reaches(cuda.version.line())) return;
    found = "one for CUDA " + machine.driver_cuda->text();
    runs_machine_code = compatible && machine.driver_cuda->part(0) == cuda.version.part(0);
  } else {
    return;
  }

  if (!runs_machine_code) {
    findings.push_back(
        driver_too_old(title(cuda), "driver " + compatible.value_or(*full).text(), found));
    return;
  }
  findings.push_back(
      {.code = "driver-too-old-for-ptx",
       .severity = use == CudaUse::compiling ? Severity::warning : Severity::note,
       .summary = fmt::format("{} is newer than this machine's driver", title(cuda)),
       .cause = fmt::format("the machine has driver {}: machine code runs, but this CUDA's PTX and "
                            "newest features need {}",
                            found, full->text()),
       .remedy = fmt::format("install driver {} or newer if a program asks for it", full->text())});
}

Finding mismatch(const std::string& code, const std::string& owner, const std::string& component,
                 const std::string& accepted, const Version& given) {
  const std::string name = display_name(component);
  return {.code = code,
          .summary = fmt::format("{} does not work with {} {}", owner, name, given.text()),
          .cause = fmt::format("it is built for {} {}, not {}", name, accepted, given.text()),
          .remedy = fmt::format("leave `{}` out of the recipe to have it chosen", component)};
}

}  // namespace

std::string title(const FrameworkBuild& build) {
  const bool named_build = build.build != "gpu" && build.build != "cpu";
  return fmt::format("{} {}{}", display_name(build.framework), build.releases.text(),
                     named_build ? " (" + build.build + ")" : "");
}

Findings judge(const CudaRelease& cuda, CudaUse use, const Machine& machine) {
  Findings findings;
  if (!machine.os.empty() && !cuda.systems.empty() &&
      !contains(cuda.systems, machine.package_os())) {
    findings.push_back(
        {.code = "os-unsupported",
         .summary = fmt::format("there is no {} for {}", title(cuda), machine.os),
         .cause = fmt::format("NVIDIA released it for {} only", join(cuda.systems, " and ")),
         .remedy = "choose an older CUDA, or `device: cpu`"});
  }
  judge_driver(cuda, use, machine, findings);
  judge_glibc(title(cuda), cuda.glibc, machine, findings);
  if (!cuda.targets.empty()) {
    judge_gpus({title(cuda), cuda.targets.front(), cuda.targets, cuda.targets}, machine, findings);
  }
  return findings;
}

Findings judge(const CudnnRelease& cudnn, const Machine& machine) {
  Findings findings;
  const auto driver = cudnn.driver.on(machine.driver_os());
  if (driver && machine.driver && !machine.lacks_gpu() && !machine.driver->reaches(*driver)) {
    findings.push_back(
        driver_too_old(title(cudnn), "driver " + driver->text(), machine.driver->text()));
  }
  judge_glibc(title(cudnn), cudnn.glibc, machine, findings);
  GpuCode code{.owner = title(cudnn), .lowest = cudnn.sm_min};
  if (cudnn.sm_min && cudnn.sm_max) {
    for (int generation = cudnn.sm_min->part(0); generation <= cudnn.sm_max->part(0);
         ++generation) {
      code.machine_code.push_back(std::max(*cudnn.sm_min, Version({generation, 0})));
    }
    if (cudnn.jit) code.ptx = {*cudnn.sm_max};
    code.extent = "it supports cards up to " + cudnn.sm_max->text();
  }
  judge_gpus(code, machine, findings);
  return findings;
}

Findings judge(const FrameworkBuild& build, const Machine& machine) {
  Findings findings;
  if (build.needs_avx && machine.avx == false && machine.package_arch() == "x86_64") {
    findings.push_back({.code = "cpu-avx",
                        .summary = title(build) + " would crash on this CPU",
                        .cause = "the official wheel uses AVX instructions, which the CPU lacks",
                        .remedy = "choose an older release"});
  }
  judge_glibc(title(build), build.glibc, machine, findings);
  if (build.uses_gpu()) {
    judge_gpus({title(build), build.sm_min, build.sass, build.ptx}, machine, findings);
  }
  return findings;
}

bool fit(const CudnnRelease& cudnn, const CudaRelease& cuda) {
  return cudnn.cuda.admits(cuda.version);
}

bool fit(const FrameworkBuild& build, const CudaRelease& cuda) {
  return build.cuda.admits(cuda.version);
}

bool fit(const FrameworkBuild& build, const CudnnRelease& cudnn) {
  return build.cudnn.admits(cudnn.version);
}

bool fit(const FrameworkBuild& build, const PythonRelease& python) {
  return build.pythons.empty() || contains(build.pythons, python.version);
}

Findings judge(const CudnnRelease& cudnn, const CudaRelease& cuda) {
  if (fit(cudnn, cuda)) return {};
  Finding finding = mismatch("cuda-cudnn", title(cudnn), "cuda", cudnn.cuda.text(), cuda.version);
  finding.remedy = "leave `cudnn` out of the recipe, or write `latest`, to have it chosen";
  return {finding};
}

Findings judge(const FrameworkBuild& build, const CudaRelease& cuda) {
  if (fit(build, cuda)) return {};
  return {mismatch("cuda-framework", title(build), "cuda", build.cuda.text(), cuda.version)};
}

Findings judge(const FrameworkBuild& build, const CudnnRelease& cudnn) {
  if (fit(build, cudnn)) return {};
  return {mismatch("cudnn-framework", title(build), "cudnn", build.cudnn.text(), cudnn.version)};
}

Findings judge(const FrameworkBuild& build, const PythonRelease& python) {
  if (fit(build, python)) return {};
  return {
      mismatch("python-framework", title(build), "python", join(build.pythons), python.version)};
}

}  // namespace gpusetup
