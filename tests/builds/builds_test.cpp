#include "base/files.h"
#include "builds/build_log.h"
#include "builds/jobs.h"
#include "builds/source.h"
#include "support/helpers.h"

namespace gpusetup {
namespace {

TEST(BuildLog, QuotesTheCompilerAndNotTheToolsThatRanIt) {
  const std::string output =
      "[1/2] nvcc -Werror -c a.cu -o a.o\nFAILED: a.o\n"
      "a.cu(3): error: identifier \"x\" is undefined\n1 error detected\n"
      "Traceback (most recent call last):\nRuntimeError: Error compiling objects for extension\n"
      "error: command '/bin/nvcc' failed with exit code 1\n";

  EXPECT_THAT(find_build_errors(output),
              ElementsAre("a.cu(3): error: identifier \"x\" is undefined"));
  EXPECT_THAT(find_build_errors("Traceback:\n  File \"setup.py\"\nOSError: no\nluck\n"),
              ElementsAre("OSError: no", "luck"));
}

TEST(BuildLog, GivesACureOnlyWhereTheErrorShowsIt) {
  const auto cure = [](const std::string& output) {
    return cure_for(find_build_errors(output), built_in_catalog());
  };

  EXPECT_EQ(cure("a.h:7:10: fatal error: cusparse.h: No such file or directory"),
            "add `cusparse` to the recipe's `components`");
  EXPECT_THAT(cure("a.cu:1:10: fatal error: cudnn.h: No such file or directory"),
              HasSubstr("`cudnn: "));
  EXPECT_THAT(cure("a.c:1:10: fatal error: png.h: No such file or directory"),
              AllOf(HasSubstr("`png.h`"), HasSubstr("add --conda")));
  EXPECT_THAT(cure("g++: fatal error: Killed signal terminated program cc1plus"),
              HasSubstr("MAX_JOBS"));
  EXPECT_THAT(cure("nvcc fatal   : Unsupported gpu architecture 'compute_35'"),
              HasSubstr("`compute_35`"));
  EXPECT_THAT(cure("ModuleNotFoundError: No module named 'Cython'"), HasSubstr("`Cython`"));
  EXPECT_THAT(cure("CMake Error at Find.cmake:230 (message):\n  Could NOT find ZLIB (missing: X)"),
              HasSubstr("add ZLIB"));
  EXPECT_EQ(cure("CMake Error at CMakeLists.txt:9 (target_link_libraries):\n  Target \"a\" links "
                 "to:\n\n    CUDA::curand\n\n  but the target was not found."),
            "add `curand` to the recipe's `components`");
  EXPECT_THAT(cure("CMake Error at a:3 (find_package):\n  Could not find a package configuration "
                   "file provided by \"Boost\" with any"),
              HasSubstr("add Boost"));
  EXPECT_EQ(cure("a.cpp:8:42: error: no match for 'operator*'"), "");
}

TEST(BuildLog, FindsTheStepOfNinjaMakeAndSetuptools) {
  EXPECT_EQ(last_build_step("[1/9] c++ -c /a/b.cpp\n[2/9] nvcc -c /a/c.cu -o /a/c.o\nwarning\n"),
            "[2/9] c.cu");
  EXPECT_EQ(last_build_step("[ 40%] Building CUDA object x/mul.cu.o\n"), "[ 40%] mul.cu");
  EXPECT_EQ(last_build_step("[note] copying a.c\n"), "");
}

TEST(ParallelJobs, AreAsManyAsTheProcessorsAndTheMemoryAllow) {
  if (platform::is_windows()) GTEST_SKIP() << "the memory is read from Linux's files";
  const ScratchFolder root(fs::temp_directory_path());
  const Computer computer{root.path()};
  write_file(computer.file("/proc/meminfo"),
             "MemTotal: 99999999 kB\nMemAvailable:   33554432 kB\n");

  EXPECT_EQ(parallel_jobs(computer, 64, 5), 6);
  EXPECT_EQ(parallel_jobs(computer, 4, 5), 4);
  write_file(computer.file("/proc/self/cgroup"), "0::/slurm/job/step\n");
  write_file(computer.file("/sys/fs/cgroup/slurm/job/step/memory.max"), "max\n");
  write_file(computer.file("/sys/fs/cgroup/slurm/job/memory.max"), "10737418240\n");
  EXPECT_EQ(parallel_jobs(computer, 64, 5), 2);
  EXPECT_EQ(parallel_jobs(computer, 64, 20), 1);
}

class BuildKey : public testing::Test {
 protected:
  BuildKey() {
    write_file(folder.path() / "setup.py", "CUDAExtension(os.environ['WITH_FAST'])");
    write_file(folder.path() / "a.cu", "");
    lock.add(
        {.name = Part::python, .state = Part::State::pinned, .versions = {{"python", "3.12.1"}}});
    lock.add({.name = Part::wheels, .state = Part::State::pinned, .artifacts = {file("torch")}});
    lock.add({.name = Part::compiler,
              .state = Part::State::pinned,
              .artifacts = {file("gxx_impl_linux-64")}});
    lock.add({.name = Part::toolkit,
              .state = Part::State::pinned,
              .versions = {{"cuda", "12.8"}},
              .provides = {"nvcc"}});
  }
  static Artifact file(const std::string& name) {
    return {.name = name, .digest = {"sha256", name}};
  }
  [[nodiscard]] std::string key(const Variables& settings = {}) const {
    return build_key(Source("", "a", folder.path(), built_in_catalog()), lock, settings);
  }

  ScratchFolder folder{fs::temp_directory_path()};
  Lock lock{.targets = {version("8.6"), version("12.0")}, .architectures = {version("8.6")}};
};

TEST_F(BuildKey, ChangesWithEachInputOfTheBuild) {
  std::set<std::string> keys = {key(), key({{"CXXFLAGS", "-g"}}), key({{"WITH_FAST", "1"}})};
  lock.architectures = {version("12.0")};
  keys.insert(key());
  for (const Part::Name part : {Part::wheels, Part::compiler}) {
    lock.find(part)->artifacts.front().digest.hex = "other";
    keys.insert(key());
  }
  lock.find(Part::toolkit)->versions["cuda"] = "12.9";
  keys.insert(key());
  lock.find(Part::python)->versions["python"] = "3.13.0";
  keys.insert(key());
  write_file(folder.path() / "a.cu", "changed");
  keys.insert(key());

  EXPECT_EQ(keys.size(), 9);
}

TEST_F(BuildKey, StaysWhenOtherThingsChange) {
  const std::string before = key();
  lock.find(Part::wheels)->artifacts.push_back(file("einops"));
  lock.find(Part::toolkit)->artifacts.push_back(file("libnpp"));
  lock.find(Part::python)->versions["python"] = "3.12.9";

  EXPECT_EQ(key({{"WANDB_MODE", "offline"}, {"MAX_JOBS", "1"}, {"PATH", "/bin"}}), before);
}

TEST_F(BuildKey, LlamaCppIsBuiltForCudaAndNotForThisProcessorAlone) {
  EXPECT_THAT(
      gpu_variables(Source("", "llama-cpp-python", folder.path(), built_in_catalog()), lock),
      testing::Contains(
          Pair("CMAKE_ARGS", testing::StartsWith("-DGGML_CUDA=on -DGGML_NATIVE=off"))));
}

TEST_F(BuildKey, FlashAttentionIsGivenTheNearestTargetsThatItHas) {
  lock.architectures = {version("8.6"), version("8.9"), version("12.1")};

  EXPECT_THAT(gpu_variables(Source("", "flash-attn", folder.path(), built_in_catalog()), lock),
              IsSupersetOf({Pair("FLASH_ATTN_CUDA_ARCHS", "80;120"), Pair("FORCE_CUDA", "1")}));
}

}  // namespace
}  // namespace gpusetup
