#include "draft/draft.h"

#include "base/files.h"
#include "pin/manifest.h"
#include "support/helpers.h"

namespace gpusetup {
namespace {

Lock draft(const std::string& yaml, const std::string& source = "",
           std::optional<Lock> installed = std::nullopt) {
  const Recipe wanted = recipe(yaml);
  const Machine on = machine("os: linux\ngpus: []");
  return propose({wanted, on, built_in_catalog(), source, {}, std::move(installed)}).lock;
}

/// As if the sources had answered with the drafted versions.
Lock pinned(Lock lock) {
  for (Part& part : lock.parts) part.state = Part::State::pinned;
  return lock;
}

TEST(Draft, WithNoFrameworkHasTheCompilerAndAllLibraries) {
  EXPECT_THAT(draft("cuda: 12.9")[Part::toolkit].provides,
              AllOf(IsSupersetOf({"nvcc", "cublas", "npp", "nvjitlink"}), Not(Contains("cudnn"))));
  EXPECT_THAT(draft("cuda: 11.8")[Part::toolkit].provides, Not(Contains("nvjitlink")));
}

TEST(Draft, AddsWhatNamedComponentsNeed) {
  EXPECT_THAT(draft("cuda: 12.9\ncomponents: cusolver")[Part::toolkit].provides,
              ElementsAre("cudart", "nvjitlink", "cublas", "cusparse", "cusolver"));
}

TEST(Draft, UnderAFrameworkHasItsLibrariesAndNoHostCompiler) {
  const Lock lock = draft("tensorflow: 2.13");

  EXPECT_THAT(lock[Part::toolkit].provides,
              AllOf(IsSupersetOf({"cudnn", "cufft", "ptxas"}), Not(Contains("npp"))));
  EXPECT_FALSE(lock[Part::compiler].is_wanted());
}

TEST(Draft, BesideWheelsWithTheirOwnCudaHasOnlyWhatTheSamplesNeed) {
  EXPECT_FALSE(draft("pytorch: 2.8")[Part::toolkit].is_wanted());
  const Lock lock = draft("pytorch: 2.8\nsamples: vectorAdd");

  EXPECT_THAT(lock[Part::toolkit].provides, ElementsAre("cudart", "nvcc", "profiler_api"));
  EXPECT_THAT(lock[Part::toolkit].versions.at("cuda"), testing::StartsWith("12.8"));
}

TEST(Draft, AFrameworkThatNeedsAToolkitGetsCudnnThereThoughAnotherBringsItsOwn) {
  const Lock lock = draft("tensorflow: 2.10\npytorch: 1.13");

  EXPECT_THAT(lock[Part::toolkit].provides, IsSupersetOf({"cublas", "cudnn"}));
  EXPECT_EQ(lock[Part::wheels].versions.at("cudnn"), "8.5");
}

TEST(Draft, TakesTheNearestTagOfTheSamplesInTheToolkitsMajor) {
  for (const auto& [cuda, tag] : Versions{{"12.9", "12.9"}, {"12.6", "12.5"}, {"12.0", "12.1"}}) {
    EXPECT_EQ(draft("samples: vectorAdd\ncuda: " + cuda)[Part::samples].versions.at("samples"),
              tag);
  }
}

TEST(Draft, AsksForAGccWhoseHeadersNvccCanCompile) {
  EXPECT_THAT(std::get<CondaEnvironment>(draft("cuda: 11.5")[Part::compiler].request).specs,
              ElementsAre("gxx_impl_linux-64<11", "sysroot_linux-64=2.17"));
}

TEST(Draft, ReopensOnlyThePartsThatTheRecipeChanged) {
  const Lock installed = pinned(draft("tensorflow: 2.0", "conda-forge"));

  EXPECT_TRUE(same_stack(draft("tensorflow: 2\ncuda: 10", "", installed), installed));
  const Lock extended = draft("tensorflow: 2.0\npackages: pandas", "", installed);
  EXPECT_TRUE(!extended[Part::toolkit].is_open() && !extended[Part::python].is_open() &&
              extended[Part::wheels].is_open());
  const Lock moved = draft("tensorflow: 2.0", "nvidia", installed);
  EXPECT_TRUE(moved[Part::toolkit].is_open() && !moved[Part::python].is_open() &&
              !moved[Part::wheels].is_open());
  const Lock older = draft("tensorflow: 2.0\npython: 3.6", "", installed);
  EXPECT_TRUE(!older[Part::toolkit].is_open() && older[Part::python].is_open() &&
              older[Part::wheels].is_open());
}

TEST(Lock, IsTheSameStackAfterSavingAndLoading) {
  const Lock lock = pinned(draft("cuda: 10.0\ncudnn: 7.6\nenv: {A: b}\nsamples: vectorAdd"));
  const ScratchFolder folder(fs::temp_directory_path());

  save_lock(folder.path() / "lock.json", lock);

  Lock loaded = load_lock(folder.path() / "lock.json").value();
  EXPECT_TRUE(same_stack(loaded, lock));
  EXPECT_EQ(loaded[Part::toolkit].artifacts.at(0).layout, Layout::installer);
  EXPECT_EQ(loaded.targets, lock.targets);
  loaded.env["A"] = "c";
  EXPECT_FALSE(same_stack(loaded, lock));
}

TEST(Manifest, GivesTheArchivesOfOnePlatformAndVariant) {
  const std::string document = replace_all(R"({"release_label": "1",
      "plain": {"version": "1.2", "linux-sbsa": {"relative_path": "p/a.tar.xz", SHA, "size": "7"}},
      "varied": {"linux-sbsa": {"cuda11": {"relative_path": "v/11.tar.xz", SHA},
                                "cuda12": {"relative_path": "v/12.tar.xz", SHA}}},
      "elsewhere": {"linux-x86_64": {"relative_path": "e.tar.xz", SHA}}})",
                                           "SHA", R"("sha256": ")" + std::string(64, 'a') + "\"");

  const auto archives =
      read_manifest(document, {"https://a.test/r", {Os::linux, Arch::aarch64}, 12}).value();

  ASSERT_EQ(archives.size(), 2U);
  EXPECT_EQ(archives[0].size, 7U);
  EXPECT_EQ(archives[1].url, "https://a.test/r/v/12.tar.xz");
  EXPECT_FALSE(read_manifest("<html>", {}));
}

}  // namespace
}  // namespace gpusetup
