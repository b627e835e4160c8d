#include "draft/conda_tools.h"

#include <fmt/core.h>

#include "base/collections.h"

namespace gpusetup {
namespace {

Strings sample_tools(const StackRequest& request, const CudaRelease& cuda, const Lock& lock) {
  if (lock.sample_names.empty()) return {};
  Strings packages = {"make"};
  // NVIDIA's samples moved to CMake in 12.8, and the user's own copy may be of any release.
  if (cuda.version >= Version({12, 8}) || !lock.samples_path.empty() ||
      request.recipe.artifacts.contains("samples")) {
    append(packages, {"cmake", "ninja"});
  }
  append(packages, request.catalog.needs_of(lock.sample_names).packages);
  return packages;
}

}  // namespace

Part draft_compiler(const StackRequest& request, const CudaRelease& cuda, const Lock& lock,
                    const Lock& installed) {
  if (!contains(lock[Part::toolkit].provides, "nvcc") || lock.platform.os != Os::linux) return {};
  const auto& newest = cuda.gcc.best;
  // The compiler brings the oldest glibc headers that this CUDA runs on. The machine's own may be
  // too new for nvcc. conda-forge's compilers go back to 2.17.
  const Version glibc = std::max(cuda.glibc.value_or(Version()), Version({2, 17}));
  const char* target = lock.platform.arch == Arch::x86_64 ? "64" : "aarch64";
  const CondaEnvironment gcc{
      {fmt::format("gxx_impl_linux-{}{}", target, newest ? "<" + newest->successor().text() : ""),
       fmt::format("sysroot_linux-{}={}", target, glibc.text())}};
  CondaEnvironment with_tools = gcc;
  append(with_tools.specs, sample_tools(request, cuda, lock));
  // If the samples are unchanged, keep a GCC without build tools: nvcc or the machine's tools do.
  const Part& old = installed[Part::compiler];
  if (old.request == Request(with_tools) ||
      (old.request == Request(gcc) && installed.sample_names == lock.sample_names)) {
    return old;
  }
  return {.name = Part::compiler,
          .request = with_tools,
          .state = Part::State::open,
          .artifacts = {{.name = "gcc"}},
          .versions = {{"gcc", newest ? newest->text() : "latest"}}};
}

Part draft_java(const Catalog& catalog, const Part& toolkit) {
  for (const Profiler& profiler : catalog.profilers) {
    if (!profiler.java || !contains(toolkit.provides, profiler.name)) continue;
    return {.name = Part::java,
            .request = CondaEnvironment{{"openjdk=" + profiler.java->text()}},
            .state = Part::State::open,
            .artifacts = {{.name = "java"}},
            .versions = {{"java", profiler.java->text()}}};
  }
  return {};
}

Part draft_opencl(const Recipe& recipe, Os os) {
  if (!recipe.opencl) return {};
  if (os == Os::macos) return {Part::opencl, CondaEnvironment(), Part::State::pinned};
  Strings specs = {os == Os::windows ? "khronos-opencl-icd-loader" : "ocl-icd"};
  Part part{.name = Part::opencl,
            .state = Part::State::open,
            .artifacts = {{.name = "opencl"}},
            .versions = {{"opencl", "latest"}}};
  if (recipe.pocl) {
    specs.emplace_back(
        "pocl-cpu");  // `pocl` itself would add a second device for each NVIDIA card.
    part.artifacts.push_back({.name = "pocl"});
    part.versions["pocl"] = "latest";
    part.provides = {"pocl"};
  }
  specs.emplace_back("opencl-headers");
  part.request = CondaEnvironment{specs};
  return part;
}

}  // namespace gpusetup
