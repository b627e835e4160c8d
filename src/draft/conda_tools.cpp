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

/// The compiler brings the oldest glibc headers that it can, since the machine's own may be too new
/// for nvcc. conda-forge's compilers go back to 2.17.
CondaEnvironment gcc_up_to(const std::optional<Version>& newest,
                           const std::optional<Version>& glibc, Arch arch) {
  const char* target = arch == Arch::x86_64 ? "64" : "aarch64";
  return {
      {fmt::format("gxx_impl_linux-{}{}", target, newest ? "<" + newest->successor().text() : ""),
       fmt::format("sysroot_linux-{}={}", target,
                   std::max(glibc.value_or(Version()), Version({2, 17})).text())}};
}

Part open_compiler(const CondaEnvironment& request, const std::optional<Version>& newest) {
  return {.name = Part::compiler,
          .request = request,
          .state = Part::State::open,
          .artifacts = {{.name = "gcc"}},
          .versions = {{"gcc", newest ? newest->text() : "latest"}}};
}

/// The newest GCC that both nvcc and the stack's PyTorch accept.
std::optional<Version> newest_gcc(const Stack& stack) {
  // With GCC 12's headers, the nvcc of CUDA 12.0 and 12.1 cannot compile PyTorch's pybind11.
  if (stack.find("pytorch") != nullptr && stack.cuda->version < Version({12, 2})) {
    return std::min(stack.cuda->gcc.best, std::optional(Version({11})));
  }
  return stack.cuda->gcc.best;
}

}  // namespace

Part draft_compiler(const StackRequest& request, const Stack& stack, const Lock& lock,
                    const Lock& installed) {
  if (lock.platform.os != Os::linux) return {};
  const Part& old = installed[Part::compiler];
  const bool keeps_wheels = lock[Part::wheels].is_wanted() && !lock[Part::wheels].is_open();
  if (!contains(lock[Part::toolkit].provides, "nvcc")) {
    return keeps_wheels && !installed.provides("nvcc") ? old : Part();
  }
  const CudaRelease& cuda = *stack.cuda;
  const Strings tools = sample_tools(request, cuda, lock);
  const auto with = [](CondaEnvironment environment, const Strings& more) {
    for (const std::string& spec : more) add_once(environment.specs, spec);
    return environment;
  };
  // Earlier releases asked for less, and their compiler stays while all that it builds does.
  const CondaEnvironment bare = gcc_up_to(cuda.gcc.best, cuda.glibc, lock.platform.arch);
  if ((keeps_wheels || !lock[Part::wheels].is_wanted()) &&
      (old.request == Request(with(bare, tools)) ||
       (old.request == Request(bare) && installed.sample_names == lock.sample_names))) {
    return old;
  }
  CondaEnvironment wanted =
      with(gcc_up_to(newest_gcc(stack), cuda.glibc, lock.platform.arch), tools);
  if (lock[Part::wheels].is_wanted()) wanted = with(wanted, {"ninja"});
  return old.request == Request(wanted) ? old : open_compiler(wanted, newest_gcc(stack));
}

Part draft_plain_compiler(Arch arch) {
  // Later releases refuse much older C, such as calls of undeclared functions.
  const Version newest({13});
  CondaEnvironment wanted = gcc_up_to(newest, std::nullopt, arch);
  wanted.specs.emplace_back("ninja");
  return open_compiler(wanted, newest);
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
