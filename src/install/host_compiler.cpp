#include "install/host_compiler.h"

#include "base/files.h"
#include "base/text.h"

namespace gpusetup {
namespace {

/// conda writes the compiler's own folder into GCC's `specs` as it is, where a space would end it.
void escape_folder_in_specs(const fs::path& compiler) {
  std::string escaped;
  for (const char letter : compiler.string()) {
    if (has(" \t\\%|{};", std::string(1, letter))) escaped += '\\';
    escaped += letter;
  }
  for (const fs::path& target : list_folder(compiler / "lib/gcc")) {
    for (const fs::path& version : list_folder(target)) {
      if (const auto specs = try_read_file(version / "specs")) {
        replace_file(version / "specs", replace_all(*specs, compiler.string(), escaped));
      }
    }
  }
}

}  // namespace

void finish_compiler(const StackFolders& folders, Arch arch) {
  escape_folder_in_specs(folders.compiler());
  fs::create_directories(folders.compiler_names());
  for (const char* name : {"gcc", "g++", "cc", "c++"}) {
    fs::create_symlink(
        folders.compiler_program(arch, name).lexically_relative(folders.compiler_names()),
        folders.compiler_names() / name);
  }
}

}  // namespace gpusetup
