// The folders of a generation.
#pragma once

#include <filesystem>
#include <string>

namespace gpusetup {

struct StackFolders {
  std::filesystem::path root;

  [[nodiscard]] std::filesystem::path cuda() const { return root / "cuda"; }
  [[nodiscard]] std::filesystem::path python() const { return root / "python"; }
  [[nodiscard]] std::filesystem::path compiler() const { return root / "compiler"; }
  [[nodiscard]] std::filesystem::path sample_sources() const { return root / "samples/src"; }
  [[nodiscard]] std::filesystem::path sample_programs() const { return root / "samples/bin"; }

  [[nodiscard]] std::filesystem::path nvcc() const { return cuda() / "bin/nvcc"; }
  [[nodiscard]] std::filesystem::path interpreter() const { return python() / "bin/python"; }
  [[nodiscard]] std::filesystem::path site_packages(const std::string& python_line) const {
    return python() / "lib" / ("python" + python_line) / "site-packages";
  }
  /// Holds the compiler under its usual names, and nothing else that could shadow a program.
  [[nodiscard]] std::filesystem::path compiler_names() const { return compiler() / "names"; }
  /// conda-forge names GCC's programs after their target.
  [[nodiscard]] std::filesystem::path compiler_program(const std::string& arch,
                                                       const std::string& name) const {
    return compiler() / "bin" / (arch + "-conda-linux-gnu-" + name);
  }
};

}  // namespace gpusetup
