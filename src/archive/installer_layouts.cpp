#include "archive/installer_layouts.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/collections.h"
#include "base/text.h"

namespace gpusetup {
namespace {

bool starts_with_any(const std::string& name, std::initializer_list<const char*> starts) {
  return std::ranges::any_of(starts,
                             [&](const char* start) { return lower(name).starts_with(start); });
}

/// Java, the Eclipse editor, the manuals and the installer's own scripts.
bool is_left_out(const std::string& name) {
  return starts_with_any(name, {"jre", "doc", "libnsight", "nsightee", "install", "uninstall",
                                "cuda_nsight", "cuda_documentation"});
}

/// Up to CUDA 10.2 the toolkit's packages lie among PhysX, GeForce Experience and the driver, with
/// nothing in their names to tell them apart. So only those named here are taken.
bool is_old_windows_package(const std::string& name) {
  static const Strings packages = {"compiler",   "command_line_tools",
                                   "nvcc",       "cudart",
                                   "cupti",      "cuobjdump",
                                   "memcheck",   "nvdisasm",
                                   "nvprof",     "nvprune",
                                   "nvml",       "nvtx",
                                   "nvrtc",      "cublas",
                                   "cufft",      "curand",
                                   "cusolver",   "cusparse",
                                   "npp",        "nvgraph",
                                   "nvjpeg",     "occupancy_calculator",
                                   "demo_suite", "visual_profiler"};
  return contains(packages, replace_all(lower(name), "_dev", ""));
}

}  // namespace

std::optional<std::string> in_toolkit(const std::string& package, const std::string& path) {
  if (path.empty() || is_left_out(package) || is_left_out(path)) return std::nullopt;
  return fmt::format("toolkit/{}/{}", package, path);
}

bool is_of_profiler(const std::string& placed) {
  const auto [top, below] = split_root(placed);
  const auto [package, rest] = split_root(below);
  const auto names_one = [](const std::string& name) {
    return starts_with_any(name, {"nsight", "libnvvp", "cuda_nvvp", "visual_profiler"});
  };
  return top == "toolkit" && (names_one(package) || names_one(rest));
}

std::optional<std::string> from_builds(const std::string& path) {
  const auto [top, below] = split_root(path);
  const auto [package, rest] = split_root(below);
  if (top != "builds" || rest.empty()) return std::nullopt;
  if (package == "cuda-samples" || package == "cuda_samples") return "samples/" + rest;
  if (package.starts_with("nsight")) return in_toolkit(package, below);  // Keeps its own folder.
  const bool is_toolkit = package.starts_with("cuda") || package.starts_with("lib") ||
                          package == "cublas" || package == "cccl";
  return is_toolkit ? in_toolkit(package, rest) : std::nullopt;
}

std::optional<std::string> from_macos_installer(const std::string& path) {
  constexpr std::string_view parent = "Developer/NVIDIA/";
  if (!path.starts_with(parent)) return std::nullopt;
  const std::string rest = split_root(path.substr(parent.size())).second;  // Below CUDA-8.0.
  return rest.starts_with("samples/") ? rest : in_toolkit("cuda", rest);
}

std::optional<std::string> from_windows_installer(const std::string& path) {
  if (lower(path).ends_with(".nvi")) return std::nullopt;  // Instructions for NVIDIA's installer.
  if (const std::size_t at = path.find("/extras/visual_studio_integration/MSBuildExtensions/");
      at != std::string::npos) {
    return in_toolkit("visual_studio_integration", path.substr(at + 1));
  }
  const auto [top, below] = split_root(path);
  if (top == "CUDASamples") return "samples/" + below;
  if (is_old_windows_package(top)) return in_toolkit(top, below);
  // From CUDA 11.0 a package has parts, as in `libcublas/cublas_dev/include`.
  const std::string rest = split_root(below).second;
  if (top == "cuda_samples" && !rest.empty()) return "samples/" + rest;
  const bool is_toolkit = top.starts_with("cuda_") || top.starts_with("lib") || top == "cccl";
  return is_toolkit ? in_toolkit(top, rest) : std::nullopt;
}

}  // namespace gpusetup
