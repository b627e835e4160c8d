#include "resolve/rules.h"

#include <fmt/core.h>

#include "base/collections.h"
#include "resolve/driver_rules.h"
#include "resolve/gpu_rules.h"
#include "resolve/tool_rules.h"

namespace gpusetup {
namespace {

Findings judge_glibc(const std::string& owner, const std::optional<Version>& needed,
                     const Machine& machine) {
  if (!needed || !machine.glibc || machine.glibc->reaches(*needed)) return {};
  return {{.code = "glibc-too-old",
           .summary = owner + " does not load on this Linux",
           .cause = fmt::format("it needs glibc {} or newer, and the machine has {}",
                                needed->text(), machine.glibc->text()),
           .remedy = "choose an older release, or upgrade the distribution"}};
}

Findings judge_system(const CudaRelease& cuda, const Machine& machine) {
  std::string cause;
  const auto macos = Version::leading(machine.os_version);
  if (machine.os && !cuda.platforms.includes(*machine.os)) {
    cause = fmt::format("NVIDIA released it for {} only", join(cuda.platforms.systems, " and "));
  } else if (machine.os == Os::macos && machine.arch == Arch::aarch64) {
    cause = "there has never been CUDA for Apple silicon";
  } else if (machine.os == Os::macos && macos && cuda.macos_max &&
             macos->line() > *cuda.macos_max) {
    cause = fmt::format("its drivers end with macOS {}, and the machine has {}",
                        cuda.macos_max->text(), machine.os_version);
  } else {
    return {};
  }
  return {{.code = "os-unsupported",
           .summary = fmt::format("{} does not run on this {}", title(cuda), machine.os_name()),
           .cause = cause,
           .remedy = "choose another release, or `device: cpu`"}};
}

Findings judge_processor(const FrameworkBuild& build, const Machine& machine) {
  if (machine.platform().arch != Arch::x86_64) return {};
  if (build.needs_avx && machine.avx == false) {
    return {{.code = "cpu-avx",
             .summary = title(build) + " would crash on this CPU",
             .cause = "the official wheel uses AVX instructions, and the CPU has no AVX, so "
                      "importing it ends in `Illegal instruction`",
             .remedy = "choose an older release, or name a build without AVX under `wheel`"}};
  }
  const bool has_more = machine.avx2 == true || (machine.avx == true && !build.needs_avx);
  if (build.framework != "tensorflow" || build.build == custom_build || !has_more) return {};
  return {
      {.code = "cpu-features-unused",
       .severity = Severity::note,
       .summary = fmt::format("TensorFlow will print a message about CPU instructions such as {}",
                              machine.avx2 == true ? "AVX2" : "AVX"),
       .cause = "it is harmless: this CPU has more than the official wheel was compiled to use, "
                "so only work done on the CPU could be faster",
       .remedy = "ignore it, or name a build for your CPU under `wheel`"}};
}

template <typename Release>
Findings judge_novelty(const std::string& component, const Release* release) {
  if (release == nullptr || !release->modelled_on) return {};
  const std::string name = display_name(component);
  return {{.code = "newer-than-catalog",
           .severity = Severity::warning,
           .summary = fmt::format("{} {} is not in the catalog", name, release->version.text()),
           .cause = fmt::format("it was judged by the rules of {} {}, the newest of its line there",
                                name, release->modelled_on->text()),
           .remedy = "add its row with `--catalog` to have it judged by its own"}};
}

Finding mismatch(const std::string& code, const std::string& owner, const std::string& component,
                 const std::string& accepted, const Version& given) {
  const std::string name = display_name(component);
  return {.code = code,
          .summary = fmt::format("{} does not work with {} {}", owner, name, given.text()),
          .cause = fmt::format("it is built for {} {}, not {}", name, accepted, given.text()),
          .remedy =
              fmt::format("change one of the two, or leave `{}` out to have it chosen", component)};
}

Findings judge_ptx(const FrameworkBuild& build, const CudaRelease& cuda, const Machine& machine) {
  if (driver_fit(cuda, machine) != DriverFit::machine_code_only) return {};
  for (Finding finding : judge_gpus(build, machine)) {
    if (finding.severity == Severity::error) continue;
    finding.code = "driver-too-old";
    finding.severity = Severity::error;
    finding.cause += fmt::format(", and PTX of {} needs driver {} or newer", title(cuda),
                                 cuda.driver.on(machine.driver_os()).value_or(Version()).text());
    finding.remedy = "install a newer driver";
    return {finding};
  }
  return {};
}

}  // namespace

Findings judge(const CudaRelease& cuda, CudaUse use, const Machine& machine) {
  Findings findings = judge_system(cuda, machine);
  append(findings, judge_gpus(cuda, machine));
  append(findings, judge_driver(cuda, use, machine));
  append(findings, judge_glibc(title(cuda), cuda.glibc, machine));
  append(findings, judge_compilers(cuda, use, machine));
  return findings;
}

Findings judge(const CudnnRelease& cudnn, const Machine& machine) {
  Findings findings = judge_gpus(cudnn, machine);
  append(findings, judge_driver(cudnn, machine));
  append(findings, judge_glibc(title(cudnn), cudnn.glibc, machine));
  return findings;
}

Findings judge(const FrameworkBuild& build, const Machine& machine) {
  Findings findings = judge_gpus(build, machine);
  append(findings, judge_processor(build, machine));
  append(findings, judge_glibc(title(build), build.glibc, machine));
  return findings;
}

bool fit(const CudnnRelease& cudnn, const CudaRelease& cuda) {
  // What goes with a CUDA of an unknown major is unknown, so its model's cuDNN is not ruled out.
  return cudnn.cuda.admits(cuda.version) ||
         (cuda.modelled_on && cudnn.cuda.admits(*cuda.modelled_on));
}

bool fit(const FrameworkBuild& build, const CudaRelease& cuda) {
  return build.cuda.admits(cuda.version) ||
         (!build.brings_cuda && build.cuda_untested && build.cuda_untested->admits(cuda.version));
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
  finding.remedy = "change one of the two, or write `cudnn: latest` to have it chosen";
  return {finding};
}

Findings judge(const FrameworkBuild& build, const CudaRelease& cuda, const Machine& machine) {
  if (build.cuda.admits(cuda.version)) return judge_ptx(build, cuda, machine);
  Finding finding =
      mismatch("cuda-framework", title(build), "cuda", build.cuda.text(), cuda.version);
  if (!fit(build, cuda)) return {finding};
  finding.code = "cuda-untested";
  finding.severity = Severity::warning;
  finding.summary = fmt::format("{} was not tested with {}", title(build), title(cuda));
  finding.cause += "; the libraries have the same names, so it usually works";
  Findings findings = judge_ptx(build, cuda, machine);
  findings.push_back(finding);
  return findings;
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

Findings judge(const Stack& stack, CudaUse use, const Machine& machine) {
  Findings findings;
  if (const FrameworkBuild* build = stack.framework) {
    if (stack.cuda != nullptr) append(findings, judge(*build, *stack.cuda, machine));
    if (stack.cudnn != nullptr) append(findings, judge(*build, *stack.cudnn));
    if (stack.python != nullptr) append(findings, judge(*build, *stack.python));
    append(findings, judge(*build, machine));
    append(findings, judge_novelty(build->framework, build));
  }
  if (stack.cuda != nullptr) {
    append(findings, judge(*stack.cuda, use, machine));
    if (stack.cudnn != nullptr) append(findings, judge(*stack.cudnn, *stack.cuda));
  }
  if (stack.cudnn != nullptr) append(findings, judge(*stack.cudnn, machine));
  if (stack.cuda != nullptr || (stack.framework == nullptr && use == CudaUse::own_compiler)) {
    append(findings, judge_driver(machine));
    append(findings, warn_of_unknown_gpus(machine));
  }
  append(findings, judge_novelty("cuda", stack.cuda));
  append(findings, judge_novelty("cudnn", stack.cudnn));
  append(findings, judge_novelty("python", stack.python));
  return findings;
}

}  // namespace gpusetup
