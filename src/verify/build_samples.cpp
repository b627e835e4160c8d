// A sample built by its own Makefile or CMakeLists.txt.
#include "base/collections.h"
#include "base/files.h"
#include "environment/folders.h"
#include "verify/program.h"
#include "verify/samples.h"

namespace gpusetup {
namespace {

platform::Command in_sample(const Program& program, const StackUnderTest& tested,
                            const CheckRunner& runner) {
  const StackFolders folders{tested.generation.root};
  platform::Command command = runner.command({program.tool.string()}, program.folder);
  Variables& variables = command.environment;
  for (const char* name : {"MAKEFLAGS", "CMAKE_GENERATOR"}) variables.erase(name);
  variables["TMPDIR"] = ".";
  variables["CMAKE_PREFIX_PATH"] = folders.cuda().string();  // Before any CUDA of the system's.
  if (!program.needs.packages.empty()) {
    variables["CPATH"] = (folders.compiler() / "include").string();
    variables["CMAKE_PREFIX_PATH"] += ":" + folders.compiler().string();
  }
  return command;
}

/// conda-forge's libraries may be built for a newer glibc than the compiler links against.
constexpr const char* trust_libraries = "--allow-shlib-undefined";

/// Makes a Makefile link shared libraries where the static ones are absent, as on conda-forge.
void link_what_is_there(const fs::path& makefile, const fs::path& libraries) {
  std::string text = read_file(makefile);
  for (const std::string& word : split(text, " \t\r\n")) {
    if (word.starts_with("-l") && word.ends_with("_static") &&
        !fs::exists(libraries / ("lib" + word.substr(2) + ".a"))) {
      text = replace_all(text, word, replace_all(word, "_static", ""));
    }
  }
  write_file(makefile, text);
}

}  // namespace

Build build_with_make(const Program& program, const StackUnderTest& tested,
                      const CheckRunner& runner) {
  // The Makefiles quote no path, so they are given links beside the sample.
  const StackFolders folders{tested.generation.root};
  fs::create_directory_symlink(folders.cuda(), program.folder / ".cuda");
  fs::create_directory_symlink(folders.compiler(), program.folder / ".compiler");
  if (tested.lock.platform.os == Os::linux) {
    link_what_is_there(program.folder / "Makefile", folders.cuda() / "lib64");
  }

  platform::Command make = in_sample(program, tested, runner);
  // The Makefiles ask for C++11, in which nvcc cannot read the headers of a newer GCC.
  if (Version::leading(value_of(tested.lock[Part::compiler].versions, "gcc")) >= Version({13})) {
    make.environment["NVCC_APPEND_FLAGS"] += " --std=c++17";
  }
  append(make.arguments,
         {"CUDA_PATH=.cuda", "SMS=" + join(architecture_numbers(program.targets), " "),
          "EXTRA_NVCCFLAGS=-Wno-deprecated-gpu-targets"});
  if (tested.lock.platform.os == Os::linux && !program.needs.packages.empty()) {
    append(make.arguments, {"GLPATH=.compiler/lib", "DFLT_PATH=", "GLLINK=-L.compiler/lib",
                            "HEADER_SEARCH_PATH=.compiler/include",
                            std::string("EXTRA_LDFLAGS=") + trust_libraries});
  }
  return {.tool = "make", .commands = {make}, .product = program.folder / program.name};
}

Build build_with_cmake(const Program& program, const StackUnderTest& tested,
                       const CheckRunner& runner) {
  // The sample sets the architectures itself, over any that it is given.
  const fs::path lists = program.folder / "CMakeLists.txt";
  const std::string text = read_file(lists);
  write_file(lists, with_architectures(text, architecture_numbers(program.targets)));

  platform::Command configure = in_sample(program, tested, runner);
  platform::Command build = configure;
  append(configure.arguments, {"-S", ".", "-B", "out", "-DCMAKE_BUILD_TYPE=Release", "-Wno-dev"});
  // make cannot start itself again from a path with a space.
  if (const fs::path ninja = program.tool.parent_path() / "ninja"; fs::exists(ninja)) {
    append(configure.arguments, {"-G", "Ninja", "-DCMAKE_MAKE_PROGRAM=" + ninja.string()});
  }
  std::string linker_flags =
      program.needs.packages.empty() ? "" : std::string("-Wl,") + trust_libraries;
  // CMake fails to find OpenMP's library in a folder whose path has a space.
  if (has(text, "OpenMP::")) linker_flags += " -fopenmp";
  configure.arguments.push_back("-DCMAKE_EXE_LINKER_FLAGS=" + linker_flags);
  append(build.arguments, {"--build", "out", "--parallel", "1"});
  return {.tool = "CMake",
          .commands = {configure, build},
          .product = program.folder / "out" / program.name};
}

}  // namespace gpusetup
