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

/// cuBLAS has its own version numbers, which are known only if it is a separate package.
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

/// The name that programs load a library by. Empty if the stack does not have the library.
std::string file_of(const std::string& library, const Lock& lock) {
  if (!lock.provides(library)) return "";
  if (lock.libraries.contains(library)) return lock.libraries.at(library);
  const auto version = expected_version(lock, library, library);
  return version ? library_file(library, version->first(1).text(), lock.platform.os) : "";
}

}  // namespace

Strings libraries_to_load(const Lock& lock) {
  const Strings separate = lock.separate_libraries();
  Strings items;
  for (const auto& [library, name] : lock.libraries) {
    if (!lock.provides(library) || contains(separate, library)) continue;
    std::optional<Version> version;
    if (library == "cudart") version = expected_version(lock, library, "cuda");
    if (library == "cublas") version = expected_cublas(lock);
    items.push_back(version ? name + "=" + version->line().text() : name);
  }
  for (const std::string& library : separate) {
    const Version version = expected_version(lock, library, library).value_or(Version());
    items.push_back(file_of(library, lock) + "=" + version.first(3).text());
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
  if (!lock[Part::toolkit].is_wanted() && !lock.has_gpu_framework()) return;
  check_driver(runner);
  compute_with({file_of("cudart", lock), file_of("cublas", lock), file_of("cudnn", lock)}, stack,
               runner);
}

}  // namespace gpusetup
