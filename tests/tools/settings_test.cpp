#include "base/files.h"
#include "support/helpers.h"
#include "tools/conda_channel.h"
#include "tools/pip_settings.h"
#include "tools/pylock.h"

namespace gpusetup {
namespace {

TEST(PipSettings, VariablesWinOverFilesAndListsAreSplit) {
  const PipSettings settings = read_pip_settings(
      ":env:.index-url='https://env.test/simple'\n"
      ":env:.extra-index-url=''\n"
      "global.index-url='https://file.test/simple'\n"
      "download.find-links='/not/for/installing'\n"
      "global.extra-index-url='\\nhttps://a.test\\nhttps://b.test'\n");

  EXPECT_EQ(settings.index, "https://env.test/simple");
  EXPECT_THAT(settings.extra_indexes, ElementsAre("https://a.test", "https://b.test"));
  EXPECT_THAT(settings.find_links, IsEmpty());
}

TEST(PipSettings, AWindowsPathKeepsItsBackslashes) {
  EXPECT_EQ(read_pip_settings(R"(global.cert='C:\\new\\ca.pem')").certificate, R"(C:\new\ca.pem)");
}

TEST(CondaChannel, FollowsEachWayOfMovingCondaForge) {
  const ScratchFolder home(fs::temp_directory_path());
  const auto url = [&](const std::string& settings, Variables variables = {}) {
    write_file(home.path() / ".condarc", settings);
    variables["HOME"] = variables["USERPROFILE"] = home.path().string();
    return find_conda_channel(variables).url;
  };
  EXPECT_EQ(url("channel_alias: https://a.test/"), "https://a.test/conda-forge");
  EXPECT_EQ(url("custom_channels: {conda-forge: 'https://b.test/cloud'}"),
            "https://b.test/cloud/conda-forge");
  EXPECT_EQ(url("channels: [defaults, 'https://c.test/conda-forge/']"),
            "https://c.test/conda-forge/");
  EXPECT_EQ(url("channel_alias: https://a.test", {{"CONDA_CHANNEL_ALIAS", "https://d.test"}}),
            "https://d.test/conda-forge");
}

std::vector<Artifact> files_in(const std::string& package) {
  const std::string hashes = "hashes = { sha256 = '" + std::string(64, 'a') + "' }";
  return read_pylock("[[packages]]\nname = 'p'\n" + replace_all(package, "HASHES", hashes), "/")
      .packages;
}

TEST(Pylock, PrefersACompiledWheelAndTakesTheSourceOnlyIfThereIsNone) {
  const std::string source = "sdist = { url = 'https://a.test/p-1.tar.gz', size = 3, HASHES }\n";
  const std::string wheels = R"(wheels = [
      { url = 'https://a.test/p-1-py3-none-any.whl', HASHES },
      { url = 'https://a.test/p-1-cp37-cp37m-manylinux1_x86_64.whl', HASHES },
      { url = 'https://a.test/p-1-cp36-abi3-manylinux1_x86_64.whl', HASHES }])";

  EXPECT_EQ(files_in(source + wheels).at(0).file_name, "p-1-cp37-cp37m-manylinux1_x86_64.whl");
  EXPECT_EQ(files_in(source).at(0).size, 3U);
}

TEST(Pylock, RefusesWhatHasNoHash) {
  for (const char* package :
       {"sdist = { url = 'https://a.test/p-1.tar.gz' }", "vcs = { type = 'git' }"}) {
    EXPECT_THAT(failure_of([&] { (void)files_in(package); }), HasSubstr("exit 4 { no-digest"));
  }
}

}  // namespace
}  // namespace gpusetup
