// What the files of a project or of a source package show about its build. None of them is run.
#pragma once

#include <filesystem>
#include <vector>

#include "catalog/catalog.h"
#include "recipe/decisions.h"

namespace gpusetup {

class SourceTree {
 public:
  /// Lists the folder, without what builds leave in it, environments, and folders of data.
  explicit SourceTree(std::filesystem::path folder);

  /// Relative to the folder, in order.
  [[nodiscard]] const std::vector<std::filesystem::path>& files() const { return files_; }
  /// Whether it has C, C++, CUDA or another language that needs a compiler.
  [[nodiscard]] bool is_native() const;
  /// Whether it has CUDA sources, and shows no sign of compiling them only when it is run.
  [[nodiscard]] bool has_kernels_for_build() const;
  /// The catalog's row for `package`, if there is one, decides in place of the build files.
  [[nodiscard]] CudaSources cuda_sources(const std::string& package, const Catalog& catalog) const;
  /// Its `setup.py`, without the comments.
  [[nodiscard]] const std::string& setup_code() const { return setup_code_; }

  /// A hash of all that goes into a wheel. An editable one takes no Python file or data.
  [[nodiscard]] std::string digest(bool is_editable) const;

 private:
  [[nodiscard]] std::string text_of(const std::filesystem::path& file) const;
  [[nodiscard]] CudaBuild build_by_files() const;
  [[nodiscard]] bool has_cuda_files() const;
  [[nodiscard]] bool has_python_with(const char* one, const char* other) const;
  [[nodiscard]] Strings included_components(const Catalog& catalog) const;

  std::filesystem::path folder_;
  std::vector<std::filesystem::path> files_;
  std::string setup_code_;
};

/// Whether the name is that of a shared library or of a compiled Python module, on any system.
[[nodiscard]] bool is_shared_library(const std::string& file_name);

}  // namespace gpusetup
