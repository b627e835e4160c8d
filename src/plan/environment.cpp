#include "plan/environment.h"

#include <fmt/core.h>

#include "base/collections.h"
#include "plan/folders.h"

namespace gpusetup {
namespace {

const char* separator_on(const std::string& os) { return os == "windows" ? ";" : ":"; }

std::string library_variable(const std::string& os) {
  if (os == "windows") return "PATH";
  return os == "macos" ? "DYLD_LIBRARY_PATH" : "LD_LIBRARY_PATH";
}

void add_compilers(const Lock& lock, const StackFolders& folders, Environment& environment) {
  Variables& variables = environment.variables;
  if (contains(lock.toolkit.provides, "nvcc")) {
    variables["CUDACXX"] = folders.nvcc().string() + (lock.os == "windows" ? ".exe" : "");
  }
  if (lock.compiler.artifacts.empty()) return;
  // CMake links a project's C++ and CUDA together, which fails if two compilers, each with a
  // glibc of its own, built them. So the stack's compiler is the one for everything.
  variables["CUDAHOSTCXX"] = folders.compiler_program(lock.arch, "g++").string();
  variables["CXX"] = variables["CUDAHOSTCXX"];
  variables["CC"] = folders.compiler_program(lock.arch, "gcc").string();
  // nvcc by itself reads none of those, and takes `gcc` from PATH.
  environment.search_paths["PATH"].push_back(folders.compiler_names().string());
  // CMake learns where nvcc's libraries are from its output, and loses a folder that has a space.
  // It is not set otherwise, because CMake leaves its folders out of a program's run path.
  if (has(folders.root.string(), " ")) {
    environment.search_paths["LIBRARY_PATH"].push_back((folders.cuda() / "lib64").string());
  }
}

}  // namespace

Variables Environment::applied_to(Variables base) const {
  for (const auto& [name, value] : variables) base[name] = value;
  for (const auto& [name, folders] : search_paths) {
    Strings all = folders;
    for (const std::string& folder : split(base[name], ":")) add_once(all, folder);
    base[name] = join(all, ":");
  }
  return base;
}

Variables Environment::flattened(const std::string& os) const {
  Variables all = variables;
  for (const auto& [name, folders] : search_paths) all[name] = join(folders, separator_on(os));
  return all;
}

Environment stack_environment(const Lock& lock, const std::filesystem::path& root,
                              const ExtraFolders& extra) {
  const StackFolders folders{root};
  const bool on_windows = lock.os == "windows";
  Environment environment{.variables = {{"GPUSETUP_STACK", root.string()}}};
  Strings& programs = environment.search_paths["PATH"];
  Strings& libraries = environment.search_paths[library_variable(lock.os)];

  if (lock.python.is_wanted()) {
    programs.push_back((on_windows ? folders.python() : folders.python() / "bin").string());
    // Packages under ~/.local would otherwise win over the stack's.
    environment.variables["PYTHONNOUSERSITE"] = "1";
  }
  if (lock.toolkit.is_wanted()) programs.push_back((folders.cuda() / "bin").string());
  add_compilers(lock, folders, environment);
  append(programs, extra.programs);
  // A framework's own copy of a library comes before the toolkit's.
  append(libraries, extra.libraries);

  if (lock.toolkit.is_wanted()) {
    environment.variables["CUDA_HOME"] = folders.cuda().string();
    environment.variables["CUDA_PATH"] = folders.cuda().string();
    if (!on_windows) {
      libraries.push_back((folders.cuda() / (lock.os == "macos" ? "lib" : "lib64")).string());
    }
    if (lock.framework == "tensorflow" || lock.framework == "jax") {
      // XLA looks for libdevice under /usr/local/cuda, whatever CUDA_HOME says.
      environment.variables["XLA_FLAGS"] =
          fmt::format("--xla_gpu_cuda_data_dir=\"{}\"", folders.cuda().string());
    }
  }

  for (const auto& [name, value] : lock.env) {
    if (const auto path = environment.search_paths.find(name);
        path != environment.search_paths.end()) {
      append(path->second, split(value, separator_on(lock.os)));
    } else {
      environment.variables[name] = value;
    }
  }
  std::erase_if(environment.search_paths, [](const auto& path) { return path.second.empty(); });
  return environment;
}

}  // namespace gpusetup
