#include <fmt/core.h>

#include "base/collections.h"
#include "base/files.h"
#include "doctor/search_paths.h"
#include "environment/environment.h"
#include "plan/visual_studio.h"
#include "resolve/driver_rules.h"
#include "resolve/gpu_rules.h"
#include "resolve/tool_rules.h"

namespace gpusetup {
namespace {

Findings find_shadowing(const std::vector<FoundToolkit>& toolkits) {
  Strings lines;
  std::vector<Version> versions;
  for (const FoundToolkit& toolkit : toolkits) {
    add_once(versions, toolkit.version);
    add_once(lines, fmt::format("{} leads to CUDA {} in {}", toolkit.through,
                                toolkit.version.text(), toolkit.place.string()));
  }
  if (versions.size() < 2) return {};
  return {
      {.code = "toolkits-shadow",
       .severity = Severity::warning,
       .summary = fmt::format(
           "{} CUDA toolkits are on the search paths, and the first of each wins", versions.size()),
       .cause = join(lines, "\n"),
       .remedy = "leave only one in those variables, or use `gpusetup run`"}};
}

/// The usual slips are to unpack the archive's own folder into the toolkit, to put the DLL among
/// the import libraries, and to leave it where it was downloaded.
std::vector<fs::path> wrong_places(const fs::path& toolkit, const Variables& environment) {
  std::vector<fs::path> roots = {toolkit};
  const fs::path home = value_of(environment, platform::home_variable());
  for (const fs::path& parent : {toolkit, home, home / "Downloads"}) {
    append(roots, find_libraries({parent}, "cud"));
  }
  std::vector<fs::path> places;
  for (const fs::path& root : roots) {
    for (const char* folder :
         {"", "bin", "bin/x64", "lib", "lib/x64", "lib64", "cuda/bin", "cuda/lib64"}) {
      places.push_back((root / folder).make_preferred());
    }
  }
  return places;
}

Findings examine_cudnn(const FoundToolkit& toolkit, const DiagnosisContext& context) {
  const Os os = context.machine.package_os();
  const std::string start = os == Os::windows ? "cudnn64_" : "libcudnn.";
  if (!find_libraries(library_folders(context), start).empty()) return {};
  const auto strays = find_libraries(wrong_places(toolkit.place, context.environment), start);
  if (strays.empty()) {
    return {{.code = "cudnn-missing",
             .severity = Severity::note,
             .summary = fmt::format("there is no cuDNN beside CUDA {}", toolkit.version.text()),
             .cause = "only a framework whose wheels do not bring their own needs it",
             .remedy = "a recipe with `cudnn` installs both"}};
  }
  return {{.code = "cudnn-misplaced",
           .severity = Severity::warning,
           .summary = "cuDNN is where no program looks for it",
           .cause = strays.front().string(),
           .remedy = fmt::format("add its folder to {}", library_variable(os))}};
}

Findings examine_studio(const FoundToolkit& toolkit, const CudaRelease& cuda,
                        const DiagnosisContext& context) {
  const Lock lock{.platform = context.machine.platform(),
                  .parts = {{.name = Part::toolkit,
                             .state = Part::State::pinned,
                             .provides = {"msbuild_extensions"}}},
                  .msvc = cuda.msvc_range()};
  const StudioPlan plan = plan_studio(lock, context.machine, context.catalog,
                                      value_of(context.environment, "PROGRAMFILES(X86)"));
  if (!plan.obstacle.code.empty()) {
    Finding obstacle = plan.obstacle;
    obstacle.remedy = "add the C++ tools and a Windows SDK in Visual Studio's installer";
    return {obstacle};
  }
  Findings findings;
  const std::string file = fmt::format("CUDA {}.props", toolkit.version.text());
  for (const std::string& folder : plan.customization_folders) {
    if (fs::exists(fs::path(folder) / file)) continue;
    findings.push_back(
        {.code = "msbuild-extensions-missing",
         .severity = Severity::warning,
         .summary = fmt::format("Visual Studio cannot build for CUDA {}", toolkit.version.text()),
         .cause = fmt::format("there is no `{}` in {}", file, folder),
         .remedy = fmt::format(
             R"(copy the files of {}\extras\visual_studio_integration\MSBuildExtensions there)",
             toolkit.place.string())});
  }
  return findings;
}

}  // namespace

Findings examine_toolkits(const DiagnosisContext& context) {
  const std::vector<FoundToolkit> toolkits = find_toolkits(context);
  if (toolkits.empty()) return {};
  Findings findings = find_shadowing(toolkits);
  const FoundToolkit& first = toolkits.front();
  append(findings, examine_cudnn(first, context));
  // The line's first release asks the least of the driver.
  const CudaRelease* cuda = nullptr;
  for (const CudaRelease& release : context.catalog.cuda) {
    if (release.version.line() == first.version) cuda = &release;
  }
  if (cuda == nullptr) return findings;
  const Machine& machine = context.machine;
  const bool has_nvcc = first.through != "LD_LIBRARY_PATH";
  // A stack of gpusetup's brings a compiler of its own.
  const bool is_stack = context.environment.contains("GPUSETUP_STACK");
  CudaUse use = is_stack ? CudaUse::stack_compiler : CudaUse::own_compiler;
  if (!has_nvcc) use = CudaUse::libraries;
  append(findings, judge_driver(*cuda, use, machine));
  append(findings, judge_gpus(*cuda, machine));
  // Only warnings: running CUDA programs is not affected, and nvcc can use another compiler.
  for (Finding finding : judge_compilers(*cuda, use, machine)) {
    finding.severity = Severity::warning;
    findings.push_back(finding);
  }
  if (has_nvcc) append(findings, examine_studio(first, *cuda, context));
  return findings;
}

}  // namespace gpusetup
