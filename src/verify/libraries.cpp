#include "base/collections.h"
#include "verify/checks.h"

namespace gpusetup {
namespace {

/// A framework's wheels come first on the library path, so theirs is the version that loads.
std::optional<Version> expected_version(const Lock& lock, const std::string& library,
                                        const std::string& component) {
  const Part& part =
      contains(lock[Part::wheels].provides, library) ? lock[Part::wheels] : lock[Part::toolkit];
  return Version::leading(value_of(part.versions, component));
}

/// cuBLAS has numbers of its own, known only where it is a package of its own.
std::optional<Version> expected_cublas(const Lock& lock) {
  for (const Artifact& file :
       (contains(lock[Part::wheels].provides, "cublas") ? lock[Part::wheels] : lock[Part::toolkit])
           .artifacts) {
    if (file.name == "libcublas" || file.name.starts_with("nvidia-cublas")) {
      return Version::leading(file.version);
    }
  }
  return std::nullopt;
}

CudaLibraries libraries_of(const Lock& lock) {
  const auto file_of = [&](const char* component) {
    return lock.provides(component) ? value_of(lock.libraries, component) : "";
  };
  const auto cudnn = expected_version(lock, "cudnn", "cudnn");
  return {file_of("cudart"), file_of("cublas"),
          cudnn && lock.provides("cudnn")
              ? library_file("cudnn", cudnn->first(1).text(), lock.platform.os)
              : ""};
}

}  // namespace

Strings libraries_to_load(const Lock& lock) {
  Strings items;
  for (const auto& [library, name] : lock.libraries) {
    if (!lock.provides(library)) continue;
    std::optional<Version> version;
    if (library == "cudart") version = expected_version(lock, library, "cuda");
    if (library == "cublas") version = expected_cublas(lock);
    items.push_back(version ? name + "=" + version->line().text() : name);
  }
  if (const std::string cudnn = libraries_of(lock).cudnn; !cudnn.empty()) {
    items.push_back(cudnn + "=" +
                    expected_version(lock, "cudnn", "cudnn").value_or(Version()).first(3).text());
  }
  if (lock.provides("zlibwapi")) items.emplace_back("zlibwapi.dll");
  return items;
}

void check_libraries(const StackUnderTest& tested, CheckRunner& runner) {
  const Lock& lock = tested.lock;
  const std::string stack = tested.generation.root.string();
  if (const Strings libraries = libraries_to_load(lock); !libraries.empty()) {
    Strings load = {"load", stack};
    append(load, libraries);
    runner.add(run_check({"libraries"}, runner.inspection(load)));
  }
  if (!lock[Part::toolkit].is_wanted() && !lock.framework_uses_gpu) return;
  check_driver(runner);
  compute_with(libraries_of(lock), stack, runner);
}

}  // namespace gpusetup
