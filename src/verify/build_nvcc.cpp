#include <fmt/core.h>

#include "base/collections.h"
#include "verify/program.h"
#include "verify/samples.h"

namespace gpusetup {

Build build_with_nvcc(const Program& program, const std::filesystem::path& nvcc,
                      bool predates_cuda_11, const CheckRunner& runner) {
  // In a stack the host compiler is the stack's too: nvcc takes the first `gcc` on PATH.
  platform::Command command =
      runner.command({nvcc.string(), "-Wno-deprecated-gpu-targets", "-I../common", "-o", "program"},
                     program.folder);
  if (predates_cuda_11) command.arguments.emplace_back("-std=c++11");  // Not yet the default.
  command.environment["TMPDIR"] = ".";
  for (const std::string& target : architecture_numbers(program.targets)) {
    command.arguments.push_back(
        fmt::format("-gencode=arch=compute_{0},code=[sm_{0},compute_{0}]", target));
  }
  append(command.arguments, source_files(program.folder));
  return {.tool = "nvcc", .commands = {command}, .product = program.folder / "program"};
}

}  // namespace gpusetup
