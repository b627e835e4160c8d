#include "machine/probe.h"

#include "base/collections.h"
#include "base/files.h"
#include "machine/machine_file.h"
#include "support/helpers.h"

namespace gpusetup {
namespace {

class Probe : public testing::Test {
 protected:
  void add_file(const std::string& path, const std::string& text) {
    write_file(root_.path() / path, text);
  }

  void add_pci_device(const std::string& slot, const std::string& kind, const std::string& id) {
    const std::string folder = "sys/bus/pci/devices/" + slot;
    add_file(folder + "/vendor", "0x10de\n");
    add_file(folder + "/class", kind + "\n");
    add_file(folder + "/device", id + "\n");
  }

  /// Commands that are not in `answers` fail.
  std::string probed(const Variables& answers = {}, const std::string& kernel = "6.1.0") {
    const auto ask = [&](const Strings& arguments) -> std::optional<std::string> {
      const auto answer = answers.find(join(arguments, " "));
      return answer == answers.end() ? std::nullopt : std::optional(answer->second);
    };
    return to_yaml(probe({{{Os::linux, Arch::x86_64}, kernel, "2.36"}, root_.path(), ask},
                         built_in_catalog()));
  }

 private:
  ScratchFolder root_{fs::temp_directory_path()};
};

const std::string full_query =
    "nvidia-smi --query-gpu=driver_version,name,compute_cap --format=csv,noheader";

TEST_F(Probe, ReadsTheSystemAndEveryCard) {
  add_file("etc/os-release", "NAME=\"Ubuntu\"\nID=ubuntu\nID_LIKE=debian\nVERSION_ID=\"22.04\"\n");
  add_file("proc/cpuinfo", "processor\t: 0\nflags\t\t: fpu sse2 avx2_like\n");
  add_file("sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c", "....\x01");

  EXPECT_EQ(
      probed(
          {{"gcc -dumpfullversion -dumpversion", "11.4.0\n"},
           {full_query, "610.57.04, NVIDIA T4, 7.5\n610.57.04, NVIDIA L4, 8.9\n"},
           {"nvidia-smi", "| NVIDIA-SMI 610.57  KMD Version: 610.57  CUDA UMD Version: 13.3 |"}}),
      "os: linux\ndistribution: ubuntu\nos_version: 22.04\narch: x86_64\nkernel: 6.1.0\n"
      "avx: false\navx2: false\nsecure_boot: true\nglibc: 2.36\ngcc: 11.4.0\ndriver: 610.57.04\n"
      "driver_cuda: 13.3\ngpus:\n  - {name: NVIDIA T4, compute_capability: 7.5}\n"
      "  - {name: NVIDIA L4, compute_capability: 8.9}\n");
}

TEST_F(Probe, AsksAnOldDriverAgainAndLooksTheCardUpByName) {
  EXPECT_THAT(probed({{replace_all(full_query, ",compute_cap", ""), "470.82.01, Tesla K80\n"},
                      {"nvidia-smi", "| Driver Version: 470.82.01    CUDA Version: 11.4     |"}}),
              AllOf(HasSubstr("driver_cuda: 11.4"), HasSubstr("K80, compute_capability: 3.7")));
}

TEST_F(Probe, FindsACardWithNoDriverButNotItsAudioFunction) {
  add_pci_device("0000:01:00.0", "0x030000", "0x1b06");
  add_pci_device("0000:01:00.1", "0x040300", "0x10ef");

  EXPECT_THAT(probed(), testing::EndsWith("driver: none\ngpus:\n"
                                          "  - {name: NVIDIA GP102, compute_capability: 6.1}\n"));
}

TEST_F(Probe, ReadsTheLoadedModuleWhenNvidiaSmiFails) {
  add_pci_device("0000:01:00.0", "0x030200", "0x27b8");
  add_file("proc/driver/nvidia/version",
           "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  555.58.02  Release Build\n");

  EXPECT_THAT(probed(), HasSubstr("driver: 555.58.02"));
}

TEST_F(Probe, AContainerThatWasGivenNoCardHasNone) {
  add_pci_device("0000:01:00.0", "0x030000", "0x1b06");
  add_file(".dockerenv", "");

  EXPECT_THAT(probed(), HasSubstr("gpus: []"));
}

TEST_F(Probe, KnowsWsl2ByItsKernel) {
  EXPECT_THAT(probed({}, "5.15.167.4-microsoft-standard-WSL2"), HasSubstr("os: wsl2"));
}

class WindowsProbe : public testing::Test {
 protected:
  [[nodiscard]] std::string path(const std::string& below) const {
    return (root_.path() / below).generic_string();
  }

  [[nodiscard]] Machine probed(const std::string& vswhere, const Variables& registry = {},
                               const Strings& pci = {}) const {
    return probe({.host = {{Os::windows, Arch::x86_64}, "10.0.22631"},
                  .ask =
                      [&](const Strings& arguments) {
                        return has(arguments[0], "vswhere") ? std::optional(vswhere) : std::nullopt;
                      },
                  .registry =
                      [&](const std::string& key, const std::string& name) {
                        return value_of(registry, split(key, "\\").back() + "/" + name);
                      },
                  .pci_hardware_ids = [&] { return pci; },
                  .program_files_x86 = root_.path()},
                 built_in_catalog());
  }

  [[nodiscard]] std::string instance(const std::string& product, const std::string& version) const {
    return R"({"state": 4294967295, "productId": "Microsoft.VisualStudio.Product.)" + product +
           R"(", "installationVersion": ")" + version + R"(", "installationPath": ")" +
           path(product) + R"("})";
  }

 private:
  ScratchFolder root_{fs::temp_directory_path()};
};

TEST_F(WindowsProbe, FindsEveryStudioWithItsCompilersAndTheSdks) {
  for (const char* file :
       {"BuildTools/VC/Tools/MSVC/14.29.30133/lib/x64/libcmt.lib",
        "BuildTools/VC/Tools/MSVC/14.44.35207/lib/x64/libcmt.lib",
        "BuildTools/VC/Tools/MSVC/14.38.33130/left-by-an-uninstall", "2015/VC/bin/x86_amd64/cl.exe",
        "MSBuild/14.0/Bin/MSBuild.exe", "Kits/Include/10.0.22621.0/um/Windows.h",
        "Kits/Include/10.0.10240.0/ucrt/stdio.h"}) {
    write_file(path(file), "");
  }

  const Machine found =
      probed("[" +
                 join({instance("BuildTools", "17.14.1.2"), instance("Ssms", "21.0.1.2"),
                       instance("Community", "18.0.1.2")}) +
                 "]",
             {{"VC7/14.0", path("2015/VC/")}, {"Installed Roots/KitsRoot10", path("Kits")}});

  ASSERT_EQ(found.visual_studio.size(), 3U);
  EXPECT_EQ(join(found.visual_studio[0].toolsets.value()), "14.44.35207, 14.29.30133, 14.0");
  EXPECT_EQ(found.visual_studio[1].year, version("2026"));
  EXPECT_EQ(fs::path(found.visual_studio[2].path), path("2015"));
  EXPECT_EQ(join(found.windows_sdks.value()), "10.0.22621.0");
  EXPECT_EQ(found.os_version, "11");
  EXPECT_EQ(to_yaml(machine(to_yaml(found))), to_yaml(found));
}

TEST_F(WindowsProbe, ABareMachineHasItsCardAndNothingElse) {
  const Machine found =
      probed("not JSON", {},
             {R"(PCI\VEN_10DE&DEV_1B06&CC_0300)", R"(PCI\VEN_10DE&DEV_10EF&CC_0403)",
              R"(PCI\VEN_8086&DEV_5916&CC_0300)"});

  EXPECT_THAT(to_yaml(found),
              testing::EndsWith("driver: none\ngpus:\n  - {name: NVIDIA GP102, compute_capability: "
                                "6.1}\nvisual_studio: []\nwindows_sdks: []\n"));
}

TEST(MachineFile, TellsUnknownFromNone) {
  EXPECT_FALSE(machine("os: linux").lacks_gpu());
  EXPECT_FALSE(machine("os: linux").lacks_driver);
  EXPECT_TRUE(machine("gpus: []").lacks_gpu());
  EXPECT_TRUE(machine("driver: None").lacks_driver);
}

TEST(MachineFile, KeepsAWindowsPathThroughWritingAndReading) {
  const Machine first = machine(R"(visual_studio: {version: 15.9, path: 'D:\VS (x86), new\2017'})");

  EXPECT_EQ(machine(to_yaml(first)).visual_studio.at(0).path, R"(D:\VS (x86), new\2017)");
}

}  // namespace
}  // namespace gpusetup
