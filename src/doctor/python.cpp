#include <fmt/core.h>

#include "base/collections.h"
#include "check/verdict.h"
#include "doctor/search_paths.h"
#include "environment/environment.h"

namespace gpusetup {
namespace {

/// A wheel with no CUDA of its own loads these by name, so only the right majors will do.
Findings find_missing_libraries(const std::string& title, const Versions& stack,
                                const DiagnosisContext& context) {
  const Os os = context.machine.package_os();
  const auto cuda = Version::leading(value_of(stack, "cuda"));
  const auto cudnn = Version::leading(value_of(stack, "cudnn"));
  Strings missing;
  const auto folders = library_folders(context);
  const auto require = [&](const std::string& name, const std::string& suffix) {
    const std::string file = library_file(name, suffix, os);
    if (!suffix.empty() && find_libraries(folders, file).empty()) add_once(missing, file);
  };
  for (const CudaRelease& release : context.catalog.cuda) {
    if (cuda && release.version.line() == cuda->line()) {
      require("cudart", value_of(os == Os::windows ? release.dlls : release.sonames, "cudart"));
    }
  }
  if (cudnn) require("cudnn", cudnn->first(1).text());
  if (missing.empty()) return {};
  return {{.code = "library-missing",
           .summary = title + " will not use the GPU",
           .cause = fmt::format("it loads {}, which {} does not lead to", join(missing, " and "),
                                library_variable(os)),
           .remedy = "`gpusetup init` writes a recipe that brings it with its libraries"}};
}

Findings examine_framework(const std::string& framework, const std::string& version,
                           bool has_cuda_wheels, const DiagnosisContext& context) {
  const std::string title = display_name(framework) + " " + version;
  Catalog catalog = context.catalog;  // A copy, since newer releases are added to it.
  Verdict verdict;
  try {
    verdict = judge(read_query({framework + "=" + version}, catalog, context.machine), catalog);
  } catch (const Failure&) {
    return {};  // A version that the catalog cannot place is not judged.
  }
  Findings findings = verdict.findings;
  std::erase_if(findings,
                [](const Finding& finding) { return finding.severity == Severity::note; });
  const bool loads_toolkit = framework == "tensorflow" && !has_cuda_wheels;
  if (!verdict.fails() && loads_toolkit && context.machine.has_gpu()) {
    append(findings, find_missing_libraries(title, verdict.stack, context));
  }
  return findings;
}

}  // namespace

Findings examine_python(const DiagnosisContext& context) {
  const FoundPython python = find_python(context.environment);
  Findings findings;
  for (const auto& [framework, version] : python.frameworks) {
    append(findings, examine_framework(framework, version, !python.cuda_wheels.empty(), context));
  }
  return findings;
}

}  // namespace gpusetup
