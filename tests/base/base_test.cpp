#include <atomic>
#include <random>

#include "base/digest.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/url.h"
#include "support/helpers.h"

namespace gpusetup {
namespace {

TEST(Version, ComparesPartByPartAndKeepsItsSpelling) {
  EXPECT_GT(version("3.10"), version("3.9"));
  EXPECT_NE(version("3.10"), version("3.1"));
  EXPECT_EQ(version("v10"), version("10.0"));
  EXPECT_EQ(version("470.82.01").text(), "470.82.01");
}

TEST(Version, IsOnlyNumbersAndDots) {
  for (const char* text : {"", "1.", ".1", "1..2", "1.x", "-1", "1 .2", "99999999999", "1,0"}) {
    EXPECT_FALSE(Version::parse(text)) << text;
  }
  EXPECT_EQ(Version::leading("0.8.1.post1"), version("0.8.1"));
}

TEST(Version, ABareDriverBranchReachesEveryVersionOfIt) {
  EXPECT_TRUE(version("580").reaches(version("580.65.06")));
  EXPECT_FALSE(version("580.65.05").reaches(version("580.65.06")));
  EXPECT_FALSE(version("575").reaches(version("580.65.06")));
}

TEST(VersionRange, AVersionStandsForAllThatStartWithIt) {
  EXPECT_EQ(range("2.0").bounds(), ">=2.0,<2.1");
  EXPECT_EQ(range("12.x").bounds(), ">=12,<13");
  EXPECT_EQ(range(">12.1, <=12.4").bounds(), ">=12.2,<12.5");
  EXPECT_EQ(range("Latest").bounds(), "");
  EXPECT_TRUE(range("2.0.4").admits(version("2.0")));
  EXPECT_FALSE(range("3.1").admits(version("3.10")));
}

TEST(VersionRange, RefusesWhatIsNotARange) {
  for (const char* text : {"", "10,0", "=>12", "!=12", "12-13", ">=", "newest"}) {
    EXPECT_FALSE(VersionRange::parse(text)) << text;
  }
}

TEST(VersionRange, AdmitsAVersionExactlyWhenItOverlapsThatVersionsLine) {
  std::mt19937 random(1);
  const auto any_version = [&] {
    std::vector<int> parts(1 + random() % 3);
    for (int& part : parts) part = static_cast<int>(random() % 3);
    return Version(parts);
  };
  for (int round = 0; round < 2000; ++round) {
    const VersionRange some = range(">=" + any_version().text() + ",<" + any_version().text());
    const Version candidate = any_version();
    ASSERT_EQ(some.admits(candidate), some.overlaps(VersionRange(candidate)))
        << some.text() << " " << candidate;
  }
}

TEST(Spelling, FindsSwappedMissingAndUnfinishedWords) {
  const Strings keys = {"python", "pytorch", "cuda", "cudnn", "tensorflow"};
  EXPECT_EQ(nearest_spelling("pyhton", keys), "python");
  EXPECT_EQ(nearest_spelling("torch", keys), "pytorch");
  EXPECT_EQ(nearest_spelling("CUDDN", keys), "cudnn");
}

TEST(Sizes, NeverShowAThousandOfAUnit) {
  EXPECT_EQ(format_size(277'947'486), "278 MB");
  EXPECT_EQ(format_size(999'600'000), "1.0 GB");
  EXPECT_EQ(format_size(999'600), "1 MB");
}

TEST(Digest, MatchesThePublishedTestVectors) {
  Hasher sha256;
  sha256.add("a");
  sha256.add("bc");
  EXPECT_EQ(sha256.finish().hex,
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(Hasher("md5").finish().text(), "md5:d41d8cd98f00b204e9800998ecf8427e");
}

TEST(Digest, MustHaveTheLengthOfItsAlgorithm) {
  EXPECT_TRUE(Digest::parse(std::string(64, 'A')));
  EXPECT_FALSE(Digest::parse(std::string(32, 'a')));
  EXPECT_FALSE(Digest::parse("crc32:"));
  EXPECT_FALSE(Digest::parse("../" + std::string(61, 'a')));
}

TEST(Urls, LoseTheirCredentialsWhereverTheyStandInAText) {
  EXPECT_EQ(without_credentials("https://me:p@ss@a.test/x@1 and http://b.test/t/TOKEN/conda-forge"),
            "https://a.test/x@1 and http://b.test/conda-forge");
}

TEST(Urls, LoseASecretInTheQueryAndAPasswordThatWasNotEscaped) {
  EXPECT_EQ(without_credentials("get https://a.test/f?raw=1&token=x&sig=y#z now"),
            "get https://a.test/f?raw=1&token=&sig=#z now");
  EXPECT_EQ(without_credentials("https://me:p/a#s?s@a.test/f"), "https://a.test/f");
  EXPECT_EQ(without_credentials("https://a.test:8/f@1"), "https://a.test:8/f@1");
}

TEST(Urls, LoseAPasswordHoweverItIsSpelt) {
  for (const std::string password :
       {"a b", "12/34", "12 34", "p@ss/word", "p@s.s/word", "a`b\"c", "a://b", "%zz", "a:b@"}) {
    EXPECT_EQ(without_credentials("get `https://me:" + password + "@a.test/f`: no"),
              "get `https://a.test/f`: no");
  }
}

TEST(Urls, GetTheirLoginEscapedOnlyIfItNeedsThat) {
  EXPECT_EQ(with_escaped_logins("x @ https://me:a/b@c%20%@a.test/f"),
            "x @ https://me:a%2Fb%40c%20%25@a.test/f");
  for (const std::string sound : {"https://me:a%2Fb@a.test/f@1", "http://mirror:8080/a@b/f"}) {
    EXPECT_EQ(with_escaped_logins(sound), sound);
  }
}

TEST(SecretVariables, AreKnownByAWholeWordOfTheNameOrByAnAddress) {
  for (const char* name : {"HF_TOKEN", "wandb_api_key", "PGPASSWORD", "AWS_SECRET_ACCESS_KEY"}) {
    EXPECT_TRUE(is_secret_variable(name, "x")) << name;
  }
  for (const char* name : {"TOKENIZERS_PARALLELISM", "HF_TOKEN_PATH", "KERAS_BACKEND"}) {
    EXPECT_FALSE(is_secret_variable(name, "x")) << name;
  }
  EXPECT_TRUE(is_secret_variable("https_proxy", "http://me:pw@proxy:3128"));
}

TEST(Urls, LendCredentialsOnlyToTheSameServer) {
  const std::string index = "https://me:secret@a.test/simple";
  EXPECT_EQ(with_credentials_of(index, "https://a.test/x.whl"), "https://me:secret@a.test/x.whl");
  EXPECT_EQ(with_credentials_of(index, "https://b.test/x.whl"), "https://b.test/x.whl");
  EXPECT_EQ(with_credentials_of(index, "http://a.test/x.whl"), "http://a.test/x.whl");
}

TEST(Urls, NameAFileThatStaysInItsFolder) {
  EXPECT_EQ(url_file_name("https://a.test/torch-2%2Bcu126.whl?key=a/b#sha256=1"),
            "torch-2+cu126.whl");
  EXPECT_EQ(url_file_name("https://a.test/..%2F..%2Fx"), "x");
  EXPECT_EQ(url_file_name("https://a.test/a/%2E%2E"), "");
  EXPECT_EQ(local_path(file_url("/a b/#1 100%/数据")), fs::path("/a b/#1 100%/数据"));
}

TEST(InputFile, ReadsAgainAfterASeekFromItsEnd) {
  const ScratchFolder scratch(fs::temp_directory_path());
  write_file(scratch.path() / "file", "abcdef");
  InputFile input(scratch.path() / "file");
  EXPECT_EQ(input.read(), "abcdef");
  EXPECT_EQ(input.seek(-2, SEEK_END), 4);
  EXPECT_EQ(input.read(), "ef");
}

TEST(ParallelFor, ThrowsTheFirstFailureAndStartsNoMore) {
  std::atomic<int> started = 0;
  const auto work = [&](std::size_t index) {
    ++started;
    if (index == 2) fail(Exit::download, {.code = "third"});
  };
  EXPECT_THAT(failure_of([&] { parallel_for(100, 1, work); }), HasSubstr("third"));
  EXPECT_EQ(started, 3);
}

}  // namespace
}  // namespace gpusetup
