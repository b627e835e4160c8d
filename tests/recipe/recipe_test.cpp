#include "support/helpers.h"

#include "base/files.h"
#include "machine/machine_file.h"

namespace gpusetup {
namespace {

std::string refusal(const std::string& yaml) {
  return failure_of([&] { (void)recipe(yaml); });
}

std::string utf16(const std::string& ascii) {
  std::string bytes = "\xFF\xFE";
  for (const char letter : ascii) bytes += {letter, '\0'};
  return bytes;
}

const std::string some_hash = "sha256: " + std::string(64, 'a');

TEST(Recipe, ReadsTheSameHoweverItWasTypedOrSaved) {
  const std::string clean = "python: 3.10\ncuda: 11.2\nsamples: [deviceQuery]\n";
  for (const std::string& text :
       {clean, "\xEF\xBB\xBF" + clean, replace_all(clean, "\n", "  \r\n"), utf16(clean),
        replace_all(clean, "\n", "\r"), "---\n" + clean + "---\n",
        std::string("Python: '3.10'\nCUDA: v11.2\nSamples: deviceQuery # one"),
        std::string("  python : \"3.10 \"\n  cuda: 11.2.*\n  samples:\n  - deviceQuery")}) {
    const Recipe read = recipe(text);
    EXPECT_EQ(read.range("python").bounds(), ">=3.10,<3.11") << text;
    EXPECT_EQ(read.range("cuda").bounds(), ">=11.2,<11.3") << text;
    EXPECT_THAT(read.samples, ElementsAre("deviceQuery")) << text;
    EXPECT_EQ(read.name, "test");
  }
}

TEST(MachineFile, ReadsTheSameHoweverItWasTypedOrSaved) {
  const std::string clean =
      "os: windows\nos_version: '10'\ndriver: 441.20\ngpus:\n- {name: GeForce 940MX}\n";
  for (const std::string& text :
       {"\xEF\xBB\xBF" + clean, replace_all(clean, "\n", " \r\n"), utf16(clean),
        std::string("OS: Windows\nOS_Version: 10\nDriver: 'v441.20'\nGPUs: {Name: GeForce 940MX}"),
        std::string("os: windows\nos_version: 10\ndriver: 441.20\ngpus: GeForce 940MX")}) {
    EXPECT_EQ(to_yaml(machine(text)), to_yaml(machine(clean))) << text;
  }
}

TEST(MachineFile, NamesTheLineAndTheCauseOfEachSlip) {
  for (const auto& [slip, cause] : std::vector<std::pair<std::string, std::string>>{
           {"driver:", "no value"},
           {"OS: linux", "twice"},
           {"driver：441.22", "full-width colon"},
           {"\tdriver: 441.22", "tab"},
           {R"(visual_studio: {version: 15.9, path: "D:\tools"})", "single quotes"}}) {
    const std::string text = "os: windows\n" + slip;
    EXPECT_THAT(failure_of([&] { (void)machine(text); }), AllOf(HasSubstr(":2"), HasSubstr(cause)));
  }
}

TEST(Recipe, TakesTheOverridesOfOneSystem) {
  const std::string text = "cuda: 12\nwindows:\n  cuda: 10.0\n  activate: user\n";

  EXPECT_EQ(recipe(text, Os::linux).range("cuda").text(), "12");
  EXPECT_FALSE(recipe(text, Os::linux).activate);
  EXPECT_EQ(recipe(text, Os::windows).range("cuda").text(), "10.0");
  EXPECT_TRUE(recipe(text, Os::windows).activate);
}

TEST(Recipe, PathsStartAtTheRecipeWithEitherSlash) {
  const Recipe read = recipe(R"(files: {url: '..\a b.tar', into: 'x\y\', )" + some_hash + "}");

  EXPECT_THAT(read.files.at(0).url, testing::MatchesRegex("file:///.?:?/?a%20b.tar"));
  EXPECT_EQ(read.files.at(0).into, "x/y");
}

TEST(Recipe, ARangeOfAPackageSurvivesAListInBrackets) {
  EXPECT_THAT(recipe("packages: [numpy>=1.2,<2, scipy]").packages,
              ElementsAre("numpy>=1.2,<2", "scipy"));
}

TEST(Recipe, NamesThePlaceAndTheCauseOfEachSlip) {
  const std::vector<std::array<std::string, 3>> slips = {
      {"cuda: 12\npyhton: 3.12", "test.yaml:2", "did you mean `python`"},
      {"cuda: 12\nmacos:\n  devise: cpu", "test.yaml:3", "did you mean `device`"},
      {"python: 3.1", "test.yaml:1", "`python: 3.10`"},
      {"cuda: 12.7", "test.yaml:1", "`cuda: 12.8`"},
      {"cuda: 10.3", "test.yaml:1", "`cuda: 10.2`"},
      {"tensorflow: 2.99", "test.yaml:1", "no TensorFlow 2.99"},
      {"python: 312", "test.yaml:1", "`python: 3.12`"},
      {"wheel: https://a.test/tensorflow.whl", "test.yaml:1", "not a wheel's name"},
      {"wheel: https://a.test/six-1-py3-none-any.whl", "test.yaml:1", "`packages`"},
      {"wheel: torch-2.8.0-cp312-cp312-linux_x86_64.whl", "test.yaml:1", "no file"},
      {"pytorch: 2.7\nwheel: https://a.test/torch-2.8.0-py3-none-any.whl", "test.yaml:2", "2.8.0"},
      {"cuda: 10,0", "test.yaml:1", "not a version"},
      {"cuda: >=12", "test.yaml:1", "needs quotes"},
      {"cuda:\npython: 3.12", "test.yaml:1", "no value"},
      {"cuda: 12\nCUDA: 11", "test.yaml:2", "twice"},
      {"cuda: 12\ncuda: 11", "test.yaml:2", "twice"},
      {"cuda: 12\nlinux:\n\tcuda: 11\n", "test.yaml:3", "tab"},
      {"cuda：12\npython: 3.12", "test.yaml:1", "full-width colon"},
      {"python: 3.12\ncuda：12", "test.yaml:2", "full-width colon"},
      {"cuda:\u00a012\npython: 3.12", "test.yaml:1", "no-break space"},
      {"cuda:12", "test.yaml:1", "space after the colon"},
      {"cuda:12\npython: 3.12", "test.yaml:1", "space after the colon"},
      {"cuda: 12\n---\ncuda: 11", "test.yaml:3", "second document"},
      {"cuda: 12\nsamples_path: \"D:\\Program Files\"", "test.yaml:2", "single quotes"},
      {"cuda: 12\nsamples_path: \"C:\\Users\"", "test.yaml:2", "single quotes"},
      {"cuda: 12\nsamples_path: absent", "test.yaml:2",
       fs::path("/recipes/absent").make_preferred().string()},
      {"cuda: 12\ncomponents: [cublass]", "test.yaml:2", "`cublas`"},
      {"cuda: 12\nname: nul", "test.yaml:2", "Windows reserves"},
      {"cuda: 12\nname: caf\xE9", "test.yaml:2", "not UTF-8"},
      {"env:\n  A: \"D:\\tools\\new\"", "test.yaml:2", "single quotes"},
      {"env:\n  A: \"D:\\NVIDIA\"", "test.yaml:2", "single quotes"},
      {"cuda: 12\nname: ../x", "test.yaml:2", "name of a stack"},

      {"packages: ['--index-url=x']", "test.yaml:1", "not a requirement"},
      {"env: {'A;B': x}", "test.yaml:1", "variable's name"},
      {"files: [{url: a.tar}]", "test.yaml:1", "no `sha256`"},
      {"files: [{url: a.tar, into: a/../.., " + some_hash + "}]", "test.yaml:1",
       "inside the stack"},
      {"opencl: false\npocl: true", "test.yaml:2", "needs OpenCL"},
      {"cuda: 12\nprofilers: [nsight]", "test.yaml:2", "nsys"},
      {"cuda: 12\ncomponents: [nvcc, ncu]", "test.yaml:2", "under `profilers`"},
      {"name: nothing", "test.yaml:1", "asks for nothing"},
      {"# nothing\n", "test.yaml", "empty"},
  };
  for (const auto& [text, place, cause] : slips) {
    EXPECT_THAT(refusal(text), AllOf(HasSubstr("exit 2"), HasSubstr(place), HasSubstr(cause)))
        << text;
  }
}

TEST(Recipe, IsRefusedPastTheLimitsOfSizeNestingAndAliases) {
  std::string doubling = "a0: &a0 [x, x]\n";
  for (int level = 1; level < 40; ++level) {
    const std::string below = "*a" + std::to_string(level - 1);
    doubling +=
        replace_all(replace_all("aN: &aN [B, B]\n", "N", std::to_string(level)), "B", below);
  }
  EXPECT_THAT(refusal(std::string(300'000, '#')), HasSubstr("256 KiB"));
  EXPECT_THAT(refusal(std::string(200'000, '[')), HasSubstr("levels of nesting"));
  EXPECT_THAT(refusal(doubling), HasSubstr("past the limit"));
  EXPECT_THAT(refusal("&a [*a]"), HasSubstr("alias"));
  EXPECT_THAT(refusal(","), HasSubstr("exit 2"));
}

}  // namespace
}  // namespace gpusetup
