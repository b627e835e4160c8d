#include "check/verdict.h"
#include "resolve/nearest.h"
#include "support/helpers.h"

namespace gpusetup {
namespace {

Resolution on_ampere(const std::string& yaml, const Preferences& preferences = {}) {
  return resolve(recipe(yaml), linux_with("RTX 3080", "580.95.05"), built_in_catalog(),
                 preferences);
}

Versions chosen_for(const std::string& yaml, const Preferences& preferences = {}) {
  const Resolution resolution = on_ampere(yaml, preferences);
  EXPECT_THAT(codes(resolution.findings, Severity::error), IsEmpty()) << yaml;
  return versions_of(resolution.stack, recipe(yaml));
}

Strings lines_to_change(const std::string& yaml,
                        const Machine& on = linux_with("RTX 3080", "580.95.05")) {
  return find_nearest(recipe(yaml), on, built_in_catalog()).value().changed_lines;
}

TEST(TwoFrameworks, ShareTheCudaAndCudnnThatOneOfThemIsBuiltFor) {
  EXPECT_THAT(chosen_for("pytorch: 2.8\njax: 0.7"),
              IsSupersetOf({Pair("cuda", "12.8"), Pair("cudnn", "9.10"), Pair("python", "3.13")}));
}

TEST(TwoFrameworks, TheLaterIsTheNewestThatSuitsTheEarlier) {
  // JAX 0.4.29 moved to cuDNN 9, and PyTorch 2.3 has 8.9.
  EXPECT_THAT(chosen_for("pytorch: 2.3\njax: latest"), Contains(Pair("jax", "0.4.28")));
}

TEST(TwoFrameworks, OneThatIsAddedGivesWayToTheInstalledOne) {
  const Versions installed = chosen_for("jax: 0.4.28");

  EXPECT_THAT(chosen_for("pytorch: latest\njax: latest", {.keep = installed}),
              IsSupersetOf({Pair("jax", "0.4.28"), Pair("pytorch", "2.3")}));
}

TEST(TwoFrameworks, AnImpossiblePairIsOneErrorWithTheNearestPossiblePair) {
  const std::string yaml = "pytorch: 2.3\njax: 0.7";

  EXPECT_THAT(codes(on_ampere(yaml).findings, Severity::error), ElementsAre("framework-conflict"));
  EXPECT_EQ(on_ampere(yaml).findings.front().cause,
            "PyTorch needs cuDNN 8.9, and JAX needs cuDNN >=9.8,<10");
  EXPECT_THAT(lines_to_change(yaml), ElementsAre("jax: 0.4.28"));
}

TEST(TwoFrameworks, MustAgreeOnNcclThoughTheRecipeDoesNotNameIt) {
  const Resolution resolution = on_ampere("tensorflow: 2.22\npytorch: 2.8");

  ASSERT_FALSE(resolution.works());
  EXPECT_THAT(resolution.findings.front().cause, AllOf(HasSubstr("NCCL"), HasSubstr("2.27.3")));
}

TEST(Nccl, IsInAStackOnlyIfTheRecipeNamesIt) {
  EXPECT_FALSE(chosen_for("pytorch: 2.8").contains("nccl"));
  EXPECT_THAT(chosen_for("pytorch: 2.8\nnccl: latest"), Contains(Pair("nccl", "2.27")));
  EXPECT_THAT(chosen_for("cuda: 11.8\ncomponents: nccl"), Contains(Pair("nccl", "2.27")));
}

TEST(Nccl, APatchSelectsTheFrameworkThatBringsIt) {
  EXPECT_THAT(chosen_for("pytorch: latest\nnccl: 2.27.3"), Contains(Pair("pytorch", "2.8")));
  EXPECT_THAT(codes(on_ampere("pytorch: 2.8\nnccl: 2.27.7").findings, Severity::error),
              ElementsAre("nccl-framework"));
}

TEST(Nccl, IsJudgedAgainstCudaAndTheCards) {
  EXPECT_THAT(codes(on_ampere("cuda: 13.0\nnccl: 2.21").findings, Severity::error),
              ElementsAre("cuda-nccl"));
  EXPECT_THAT(lines_to_change("cuda: 13.0\nnccl: 2.21"), ElementsAre("nccl: 2.27"));
  EXPECT_THAT(lines_to_change("cuda: 12.9\nnccl: 2.30", linux_with("GTX 980", "580.95.05")),
              ElementsAre("nccl: 2.27"));
}

TEST(Nccl, IsRefusedOnWindowsWhereTheNearestStackKeepsTheGpu) {
  const Machine windows = machine("os: windows");
  const std::string yaml = "pytorch: 2.8\nnccl: 2.27";

  EXPECT_THAT(codes(resolve(recipe(yaml), windows, built_in_catalog()).findings, Severity::error),
              ElementsAre("os-unsupported"));
  EXPECT_EQ(find_nearest(recipe(yaml), windows, built_in_catalog()).value().advice().remedy,
            "take `nccl` out of the recipe");
}

}  // namespace

}  // namespace gpusetup
