#include "draft/conda_tools.h"

#include <fmt/core.h>

#include "base/collections.h"

namespace gpusetup {
namespace {

Strings sample_tools(const StackRequest& request, const CudaRelease& cuda, const Lock& lock) {
  if (lock.sample_names.empty()) return {};
  Strings packages = {"make"};
  // NVIDIA's samples moved to CMake at that tag, and the user's copy may be of any.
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
  if (!contains(lock.toolkit.provides, "nvcc") || lock.platform.os != Os::linux) return {};
  const auto& newest = cuda.gcc.best;
  // The compiler brings the oldest glibc headers that this CUDA runs on. The machine's own may be
  // too new for nvcc. conda-forge's compilers go back to 2.17.
  const Version glibc = std::max(cuda.glibc.value_or(Version()), Version({2, 17}));
  const std::string gcc = fmt::format("gxx_impl_linux-{0}{1} sysroot_linux-{0}={2}",
                                      lock.platform.arch == Arch::x86_64 ? "64" : "aarch64",
                                      newest ? "<" + newest->successor().text() : "", glibc.text());
  Strings specs = {gcc};
  append(specs, sample_tools(request, cuda, lock));
  // A stack that has its samples and only GCC is not rebuilt: the machine's tools or nvcc alone do.
  if (installed.compiler.request == join(specs, " ") ||
      (installed.compiler.request == gcc && installed.sample_names == lock.sample_names)) {
    return installed.compiler;
  }
  return {.request = join(specs, " "),
          .pinned = false,
          .artifacts = {{.name = "gcc"}},
          .versions = {{"gcc", newest ? newest->text() : "latest"}}};
}

Part draft_java(const Catalog& catalog, const Part& toolkit) {
  for (const Profiler& profiler : catalog.profilers) {
    if (!profiler.java || !contains(toolkit.provides, profiler.name)) continue;
    return {.request = "openjdk=" + profiler.java->text(),
            .pinned = false,
            .artifacts = {{.name = "java"}},
            .versions = {{"java", profiler.java->text()}}};
  }
  return {};
}

Part draft_opencl(const Recipe& recipe, Os os) {
  if (!recipe.opencl) return {};
  if (os == Os::macos) return {.request = "the system's own"};
  Part part{.request = os == Os::windows ? "khronos-opencl-icd-loader" : "ocl-icd",
            .pinned = false,
            .artifacts = {{.name = "opencl"}},
            .versions = {{"opencl", "latest"}}};
  if (recipe.pocl) {
    part.request += " pocl-cpu";  // `pocl` itself would add a second device for each NVIDIA card.
    part.artifacts.push_back({.name = "pocl"});
    part.versions["pocl"] = "latest";
    part.provides = {"pocl"};
  }
  part.request += " opencl-headers";
  return part;
}

}  // namespace gpusetup
