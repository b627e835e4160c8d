#include "support/helpers.h"

#include "install/profiler_scripts.h"

namespace gpusetup {
namespace {

TEST(ProfilerScripts, OnWindowsLeadToEachProgramAndToTheStacksJava) {
  const Lock lock{.platform = {Os::windows},
                  .parts = {{.name = Part::toolkit,
                             .state = Part::State::pinned,
                             .versions = {{"cuda", "12.9.1"}},
                             .provides = {"nsys", "ncu", "nvvp"}},
                            {.name = Part::java, .artifacts = {{.name = "openjdk"}}}}};

  const auto scripts = profiler_scripts(
      lock,
      {"cuda/nsight_compute/host/target-windows-x64/nsys.exe",
       "cuda/nsight_compute/target/windows-desktop-win7-x64/ncu.exe", "cuda/nsight_compute/ncu.bat",
       "cuda/nsight_systems/nsight-systems/2025.1.3/target-windows-x64/nsys.exe",
       "cuda/bin/nvvp.bat", "cuda/libnvvp/nvvp.ini", "cuda/libnvvp/nvvp.exe"});

  EXPECT_THAT(
      scripts,
      ElementsAre(Pair("profilers/ncu.cmd", "@\"%~dp0..\\cuda\\nsight_compute\\ncu.bat\" %*\r\n"),
                  Pair("profilers/nsys.cmd", HasSubstr("nsight_systems")),
                  Pair("profilers/nvvp.cmd",
                       HasSubstr(R"(nvvp.exe" -vm "%~dp0..\java\Library\bin\javaw.exe")"))));
}

TEST(ProfilerScripts, GiveTheProgramsOfCuda10TheirLaterNames) {
  const Lock lock{
      .platform = {Os::linux},
      .parts = {{.name = Part::toolkit, .state = Part::State::pinned, .provides = {"ncu"}}}};

  EXPECT_THAT(
      profiler_scripts(lock, {"cuda/NsightCompute-1.0/nv-nsight-cu-cli", "cuda/libnvvp/nvvp"}),
      ElementsAre(Pair("profilers/ncu", HasSubstr("nv-nsight-cu-cli"))));
}

}  // namespace
}  // namespace gpusetup
