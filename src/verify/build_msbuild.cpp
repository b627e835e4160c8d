#include <fmt/core.h>

#include "base/collections.h"
#include "base/files.h"
#include "environment/folders.h"
#include "studio/project.h"
#include "verify/program.h"
#include "verify/samples.h"

namespace gpusetup {
namespace {

/// nvcc reads paths in the system's code page, and fails on letters outside ASCII.
std::string ascii_spelling(const fs::path& path) {
  const fs::path spelt = fs::path(path).make_preferred();
  return (is_ascii(spelt.string()) ? spelt : platform::short_path(spelt)).string();
}

}  // namespace

Build build_with_msbuild(const Program& program, const StackUnderTest& tested,
                         const CheckRunner& runner) {
  const Toolchain& toolchain = tested.studio.toolchain.value();
  Strings names;
  for (const fs::path& file : list_folder(program.folder)) {
    names.push_back(file.filename().string());
  }
  const std::string own = choose_project(names, toolchain);
  const std::string project =
      own.empty() ? new_project(source_files(program.folder),
                                try_read_file(program.folder / "CMakeLists.txt").value_or(""))
                  : read_file(program.folder / own);
  const Version cuda =
      Version::leading(value_of(tested.lock[Part::toolkit].versions, "cuda")).value_or(Version());
  const std::string project_file = program.name + ".vcxproj";
  write_file(
      program.folder / project_file,
      retargeted(project, {cuda, program.common_was, architecture_numbers(program.targets)}));

  const std::string folder = ascii_spelling(program.folder);
  platform::Command msbuild =
      runner.command({toolchain.msbuild, project_file, "/nologo", "/verbosity:minimal",
                      "/nodeReuse:false", "/p:Configuration=Release", "/p:Platform=x64",
                      "/p:OutDir=out/", "/p:PlatformToolset=" + toolchain.platform_toolset},
                     folder);
  std::string compiler = fmt::format("MSVC {} of {}", toolchain.toolset.text(), toolchain.title);
  if (toolchain.toolset.size() > 2) {
    msbuild.arguments.push_back("/p:VCToolsVersion=" + toolchain.toolset.text());
  }
  if (const auto sdk = choose_sdk(project, toolchain)) {
    msbuild.arguments.push_back("/p:WindowsTargetPlatformVersion=" + sdk->text());
    compiler += ", Windows SDK " + sdk->text();
  }
  // Paths go in variables: on its command line MSBuild would cut them at commas.
  const std::string toolkit = ascii_spelling(StackFolders{tested.generation.root}.cuda());
  Variables& variables = msbuild.environment;
  variables["CudaToolkitDir"] = toolkit + "\\";
  variables[msbuild_variable] = ascii_spelling(tested.generation.root / msbuild_folder);
  variables["TEMP"] = variables["TMP"] = folder;
  variables["VSLANG"] = "1033";  // English, the one language that every code page can spell.

  constexpr std::size_t deep = 130;  // The toolkit's deepest headers add as much again.
  std::string suspicion;
  if (toolkit.size() > deep) suspicion = "MSBuild and nvcc cannot use paths past 260 characters";
  if (!is_ascii(toolkit + folder)) suspicion = "nvcc cannot use a path that is not plain ASCII";
  return {.tool = "MSBuild",
          .commands = {msbuild},
          .product = program.folder / "out" / (program.name + ".exe"),
          .compiler = compiler,
          .suspicion = suspicion.empty() ? "" : suspicion + R"(: try `--home C:\gpusetup`)"};
}

}  // namespace gpusetup
