#include "packages/source_tree.h"

#include "base/files.h"
#include "support/helpers.h"

namespace gpusetup {
namespace {

class SourceTreeTest : public testing::Test {
 protected:
  SourceTree with(const std::map<std::string, std::string>& files) {
    for (const auto& [name, text] : files) write_file(scratch_.path() / name, text);
    return SourceTree(scratch_.path());
  }
  std::string build_of(const std::map<std::string, std::string>& files,
                       const std::string& name = "") {
    return to_string(with(files).cuda_sources(name, built_in_catalog()).build);
  }

 private:
  ScratchFolder scratch_{fs::temp_directory_path()};
};

TEST_F(SourceTreeTest, TellsFromSetupPyWhetherCudaIsCompiled) {
  EXPECT_EQ(build_of({{"setup.py", "CppExtension('a')"}, {"a.cpp", ""}}), "no");
  EXPECT_EQ(build_of({{"setup.py", "# CUDAExtension('a')"}, {"src/a.cu", ""}}), "when-used");
  EXPECT_EQ(build_of({{"setup.py", "CUDAExtension('a')"}}), "always");
  EXPECT_EQ(build_of({{"setup.py", "if torch.cuda.is_available(): CUDAExtension('a')"}}),
            "for-card");
  EXPECT_EQ(build_of({}, "fairscale"), "no");
}

TEST_F(SourceTreeTest, TakesCMakesCudaAsCertainOnlyOutsideACondition) {
  with({{"pyproject.toml", "build-backend = 'scikit_build_core.build'"}, {"a.cu", ""}});

  EXPECT_EQ(build_of({{"CMakeLists.txt", "PROJECT(a\r\n  LANGUAGES CXX CUDA)"}}), "always");
  EXPECT_EQ(build_of({{"CMakeLists.txt", "project(a)\nenable_language(CUDA)"}}), "always");
  EXPECT_EQ(build_of({{"CMakeLists.txt", "project(cuda CXX)\nif(GPU)\n  enable_language(CUDA)"}}),
            "when-used");
}

TEST_F(SourceTreeTest, LooksPastEnvironmentsAndBuildFoldersAndSeesInlineKernels) {
  EXPECT_EQ(build_of({{"setup.py", ""},
                      {"build/a.cu", ""},
                      {".git/b.cu", ""},
                      {"env/pyvenv.cfg", ""},
                      {"env/lib/c.cu", ""}}),
            "no");
  EXPECT_EQ(build_of({{"ops/fused.py", "load_inline('a', '', cuda_sources=code)"}}), "when-used");
}

TEST_F(SourceTreeTest, KernelsThatAreLoadedWhenRunAreNotExpectedOfTheBuild) {
  EXPECT_FALSE(with({{"setup.py", "CUDAExtension('a', ['a.cpp'])"}}).has_kernels_for_build());
  EXPECT_TRUE(with({{"ops/a.cu", ""}}).has_kernels_for_build());
  EXPECT_FALSE(
      with({{"ops/a.py", "from torch.utils.cpp_extension import load"}}).has_kernels_for_build());
}

TEST_F(SourceTreeTest, NamesTheLibrariesWhoseHeadersAreIncluded) {
  const SourceTree tree =
      with({{"a.cu", "#include <curand_kernel.h>\n#include<nvml.h>\n#include<ncurses.h>\n#include"},
            {"b.h", "#include \"cusparse_v2.h\"\n#include <cuda_profiler_api.h>"}});

  EXPECT_THAT(tree.cuda_sources("", built_in_catalog()).components,
              ElementsAre("curand", "cusparse", "nvml", "profiler_api"));
}

TEST_F(SourceTreeTest, AnEditableWheelDependsOnlyOnWhatIsCompiled) {
  const SourceTree before = with({{"setup.py", ""}, {"a.pyx", ""}, {"p/__init__.py", "1"}});
  const std::string editable = before.digest(true);
  const std::string whole = before.digest(false);

  EXPECT_EQ(with({{"a.c", "made by Cython"}, {"gpusetup.yaml", ""}}).digest(false), whole);
  EXPECT_EQ(with({{"p/__init__.py", "2"}, {"p/a.so", ""}}).digest(true), editable);
  EXPECT_NE(with({}).digest(false), whole);
  EXPECT_NE(with({{"p/kernel.cuh", ""}}).digest(true), editable);
}

}  // namespace
}  // namespace gpusetup
