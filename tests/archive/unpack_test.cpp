#include "archive/unpack.h"

#include <archive.h>
#include <archive_entry.h>

#include "archive/installer_layouts.h"
#include "archive/makeself.h"
#include "base/files.h"
#include "install/toolkit_layout.h"
#include "platform.h"
#include "store/contents.h"
#include "support/helpers.h"

namespace gpusetup {
namespace {

struct Entry {
  std::string path;
  unsigned type = AE_IFREG;
  std::string target;  ///< On a file, it makes a hard link.
  unsigned mode = 0644;
};

Entry link(const std::string& path, const std::string& target) { return {path, AE_IFLNK, target}; }

class Unpack : public testing::Test {
 protected:
  [[nodiscard]] fs::path tree() const { return scratch_.path() / "in/here"; }
  [[nodiscard]] fs::path file() const { return scratch_.path() / "test.tar"; }

  /// Each file holds its own path.
  void write_tar(const std::vector<Entry>& entries) const {
    archive* writer = archive_write_new();
    archive_write_set_format_pax(writer);
    archive_write_open_filename(writer, file().string().c_str());
    for (const Entry& entry : entries) {
      archive_entry* header = archive_entry_new();
      const bool has_content = entry.type == AE_IFREG && entry.target.empty();
      archive_entry_set_pathname(header, entry.path.c_str());
      archive_entry_set_mode(header, static_cast<__LA_MODE_T>(entry.type | entry.mode));
      archive_entry_set_size(header, has_content ? static_cast<la_int64_t>(entry.path.size()) : 0);
      if (entry.type == AE_IFLNK) archive_entry_set_symlink(header, entry.target.c_str());
      if (entry.type == AE_IFREG && !has_content) {
        archive_entry_set_hardlink(header, entry.target.c_str());
      }
      archive_write_header(writer, header);
      if (has_content) archive_write_data(writer, entry.path.data(), entry.path.size());
      archive_entry_free(header);
    }
    archive_write_free(writer);
  }

  [[nodiscard]] std::string outcome(Layout layout = Layout::plain) const {
    platform::remove_tree(tree());
    Progress silent;
    return failure_of([&] { (void)unpack(file(), layout, tree(), silent); });
  }

 private:
  ScratchFolder scratch_{fs::temp_directory_path()};
};

TEST_F(Unpack, KeepsOrdinaryLinksAndWritesThroughOnesThatStayInside) {
  write_tar({link("lib64", "lib"),
             {"./lib64/libcudnn.so.7"},
             link("lib/libcudnn.so", "libcudnn.so.7"),
             {"copy", AE_IFREG, "lib64/libcudnn.so.7"},
             link("targets/x/nvvm", "../../nvvm")});

  ASSERT_EQ(outcome(), "no failure");

  EXPECT_EQ(read_file(tree() / "lib/libcudnn.so"), "./lib64/libcudnn.so.7");
  EXPECT_TRUE(fs::equivalent(tree() / "copy", tree() / "lib/libcudnn.so.7"));
  EXPECT_EQ(read_file(tree() / "lib64/libcudnn.so"), "./lib64/libcudnn.so.7");
  if (!platform::is_windows()) {
    EXPECT_EQ(fs::read_symlink(tree() / "targets/x/nvvm"), "../../nvvm");
  }
}

TEST_F(Unpack, RefusesOnWindowsANameThatIsNoPlainFileThere) {
  for (const char* name : {"nul", "a/COM1.txt", "C:/out", "C:out", "a:stream", R"(..\out)", "a./b",
                           "LPT9", "aux .c"}) {
    write_tar({{name}});
    EXPECT_THAT(outcome(), HasSubstr(platform::is_windows() ? "unsafe-archive" : "no failure"))
        << name;
  }
  write_tar({{"null/console.com"}});
  EXPECT_EQ(outcome(), "no failure");
}

TEST_F(Unpack, KeepsOnlyWhetherAFileIsExecutable) {
  if (platform::is_windows()) GTEST_SKIP() << "Windows goes by the name";
  write_tar({{.path = "setuid", .mode = 06777}, {.path = "private", .mode = 0600}});

  ASSERT_EQ(outcome(), "no failure");

  EXPECT_EQ(fs::status(tree() / "setuid").permissions(), static_cast<fs::perms>(0555));
  EXPECT_EQ(fs::status(tree() / "private").permissions(), static_cast<fs::perms>(0444));
}

TEST_F(Unpack, RefusesEveryWayOutOfItsFolder) {
  const std::string outside = tree().parent_path().string();
  const std::vector<std::vector<Entry>> attempts = {
      {{"../out"}},
      {{"a/../../out"}},
      {{outside + "/out"}},
      {link("up", "..")},
      {link("up", outside), {"up/out"}},
      {link("here", "."), link("up", "here/..")},
      {link("up", "later/.."), link("later", ".")},
      {link("a", "b"), link("b", "a")},
      {{"out", AE_IFREG, "../../test.tar"}},
      {link("up", "../.."), {"out", AE_IFREG, "up/test.tar"}},
      {{"pipe", AE_IFIFO}},
      {{"disk", AE_IFBLK}},
  };
  for (const auto& entries : attempts) {
    write_tar(entries);
    EXPECT_THAT(outcome(), HasSubstr("exit 4 { unsafe-archive")) << entries.back().path;
    EXPECT_THAT(list_folder(outside), ElementsAre(tree())) << entries.back().path;
  }
}

TEST_F(Unpack, RefusesWhatNoFolderCanHold) {
  const std::vector<std::pair<std::vector<Entry>, std::string>> attempts = {
      {{{"a"}, {"a/b"}}, "both a folder and a file"},
      {{{"a/b"}, {"a"}}, "both a folder and a file"},
      {{{"a"}, {"a", AE_IFDIR}}, "both a folder and a file"},
      {{{replace_all(std::string(2100, '/'), "/", "a/") + "a"}}, "longer than 4096 bytes"},
  };
  for (const auto& [entries, cause] : attempts) {
    write_tar(entries);
    EXPECT_THAT(outcome(), AllOf(HasSubstr("exit 4"), HasSubstr(cause)));
  }
}

TEST_F(Unpack, ListsOneOfTwoNamesThatTheSystemTakesForTheSame) {
  write_tar({{"Name"}, {"name"}});
  Progress silent;

  const Contents contents = unpack(file(), Layout::plain, tree(), silent);

  EXPECT_EQ(contents.size(), platform::os() == Os::linux ? 2 : 1);
  EXPECT_THAT(find_damage(tree(), contents, IntegrityCheck::hashes), IsEmpty());
}

TEST_F(Unpack, RefusesAnArchiveThatWasCutShort) {
  write_tar({{std::string(90, 'a')}});
  fs::resize_file(file(), read_file(file()).rfind(std::string(90, 'a')) + 40);

  EXPECT_THAT(outcome(), HasSubstr("bad-archive"));
}

TEST_F(Unpack, RefusesAnInstallerOfAnUnknownLayout) {
  write_tar({{"other/file"}});
  EXPECT_THAT(outcome(Layout::installer), HasSubstr("not a Makeself installer"));

  write_file(file(), "#!/bin/sh\nskip=\"2\"\n" + read_file(file()));
  EXPECT_THAT(outcome(Layout::installer), HasSubstr("nothing in the layout"));
}

TEST(Makeself, FindsThePayloadHoweverTheBytesArrive) {
  const std::string installer = "#!/bin/sh\n\toffset=`head -n 3 \"$0\" | wc -c`\nexit\npay\nload";
  for (std::size_t step = 1; step <= installer.size(); ++step) {
    std::string_view rest = installer;
    const ByteSource payload = makeself_payload([&] {
      const std::string_view block = rest.substr(0, step);
      rest.remove_prefix(block.size());
      return block;
    });
    std::string bytes;
    for (std::string_view block = payload(); !block.empty(); block = payload()) bytes += block;
    EXPECT_EQ(bytes, "pay\nload") << step;
  }
}

TEST(WindowsInstaller, GivesTheToolkitAndTheSamplesOfEachGenerationOfItsLayout) {
  const std::string extensions = "extras/visual_studio_integration/MSBuildExtensions/CUDA.props";
  const std::map<std::string, std::string> places = {
      {"compiler/bin/nvcc.exe", "toolkit/compiler/bin/nvcc.exe"},
      {"cublas_dev/include/cublas.h", "toolkit/cublas_dev/include/cublas.h"},
      {"CUDASamples/common/inc/helper_cuda.h", "samples/common/inc/helper_cuda.h"},
      {"CUDAVisualStudioIntegration/" + extensions,
       "toolkit/visual_studio_integration/" + extensions},
      {"visual_studio_integration/CUDAVisualStudioIntegration/" + extensions,
       "toolkit/visual_studio_integration/" + extensions},
      {"libcublas/cublas_dev/lib/x64/cublas.lib", "toolkit/libcublas/lib/x64/cublas.lib"},
      {"cuda_samples/CUDASamples/common/inc/a.h", "samples/common/inc/a.h"}};
  for (const auto& [member, place] : places) EXPECT_EQ(from_windows_installer(member), place);
  for (const char* member :
       {"setup.exe", "PhysX/bin/PhysXLoader.dll", "GFExperience/include/a.h", "nvcc/nvcc.nvi",
        "Display.Driver/nvcuda64.dl_", "NvContainer/x86_64/a.exe", "nodejs/bin/node.exe",
        "nsight_compute/a/b.msi", "CUDAVisualStudioIntegration/NVIDIA NVTX Installer.msi"}) {
    EXPECT_EQ(from_windows_installer(member), std::nullopt) << member;
  }
}

TEST(Installers, TellTheProfilersFromTheRest) {
  for (const auto& placed :
       {from_windows_installer("cuda_nvvp/visual_profiler/libnvvp/nvvp.exe"),
        from_windows_installer("visual_profiler/libnvvp/nvvp.exe"),
        from_builds("builds/nsight_systems/target-linux-x64/nsys"),
        from_builds("builds/cuda-toolkit/nsight-compute-2019.4.0/nv-nsight-cu-cli"),
        in_toolkit("cuda", "NsightCompute-1.0/nv-nsight-cu-cli")}) {
    EXPECT_TRUE(is_of_profiler(placed.value_or(""))) << placed.value_or("");
  }
  EXPECT_FALSE(is_of_profiler("toolkit/cuda_nvcc/bin/nvcc"));
}

TEST(ToolkitLayout, OnWindowsPutsEachSourcesFilesWhereTheInstallerWould) {
  const auto placed = [](const std::string& path) {
    return ToolkitLayout({Os::windows, Arch::x86_64}).place(path, {}).value().first;
  };
  EXPECT_EQ(placed("lib/cudnn.lib"), "lib/x64/cudnn.lib");
  EXPECT_EQ(placed("lib/x64/cudart.lib"), "lib/x64/cudart.lib");
  EXPECT_EQ(placed("lib/cupti64_2025.2.1.dll"), "bin/cupti64_2025.2.1.dll");
  EXPECT_EQ(placed("Library/bin/zlibwapi.dll"), "bin/zlibwapi.dll");
  EXPECT_EQ(placed("Library/bin/libdevice.10.bc"), "nvvm/libdevice/libdevice.10.bc");
  EXPECT_EQ(placed("visual_studio_integration/MSBuildExtensions/CUDA 12.9.xml"),
            "extras/visual_studio_integration/MSBuildExtensions/CUDA 12.9.xml");
}

TEST(ToolkitLayout, MovesALinkWithWhatItPointsTo) {
  const auto placed = [](const std::string& path, const std::string& target) -> std::string {
    const auto entry = ToolkitLayout({Os::linux, Arch::x86_64})
                           .place(path, {.kind = TreeEntry::Kind::link, .target = target});
    return entry ? entry->first + " -> " + entry->second.target : "nothing";
  };
  EXPECT_EQ(placed("lib/a.so", "../targets/x86_64-linux/lib/a.so.1"),
            "targets/x86_64-linux/lib/a.so -> a.so.1");
  EXPECT_EQ(placed("lib64/libnvvm.so", "../nvvm/lib64/libnvvm.so"),
            "targets/x86_64-linux/lib/libnvvm.so -> ../../../nvvm/lib64/libnvvm.so");
  EXPECT_EQ(placed("lib/a.so.1", "../targets/x86_64-linux/lib/a.so.1"), "nothing");
  EXPECT_EQ(placed("include", "targets/x86_64-linux/include/"), "nothing");
}

}  // namespace
}  // namespace gpusetup
