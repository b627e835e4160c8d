#include "recipe/edit_packages.h"
#include "support/helpers.h"

namespace gpusetup {
namespace {

TEST(EditPackages, AddsAListToARecipeWithNone) {
  EXPECT_EQ(with_packages("python: 3.12  # ours", "r", {"einops"}),
            "python: 3.12  # ours\npackages:\n  - einops\n");
}

TEST(EditPackages, KeepsTheCommentsAndTheIndentOfABlock) {
  const std::string text =
      "packages:  # all\n- Foo_Bar==1  # old\n# plots\n- seaborn\n\n# the rest\npython: 3.12\n";

  EXPECT_EQ(with_packages(text, "r", {"foo-bar==2", "einops"}),
            "packages:  # all\n- foo-bar==2  # old\n# plots\n- seaborn\n- einops\n\n# the "
            "rest\npython: 3.12\n");
  EXPECT_EQ(without_packages(text, "r", {"foo.bar", "seaborn"}),
            "packages: []  # all\n# plots\n\n# the rest\npython: 3.12\n");
}

TEST(EditPackages, QuotesInBracketsWhatYamlWouldSplit) {
  EXPECT_EQ(with_packages("Packages: a # one\r\npython: 3\r\n", "r", {"b[c]>=1,<2"}),
            "Packages: [a, \"b[c]>=1,<2\"] # one\r\npython: 3\r\n");
}

TEST(EditPackages, KeepsTheCommentsOfBracketsOverSeveralLines) {
  EXPECT_EQ(without_packages("packages: [\n  a,  # first\n  b\n]\n", "r", {"b"}),
            "# first\npackages: [a]\n");
}

TEST(EditPackages, AnyRequirementComesBackAsItWasTyped) {
  for (const char* start : {"python: 3\n", "packages: [z]\n", "\xEF\xBB\xBFpackages:\n    - z\n",
                            "packages: []\npython: 3"}) {
    for (const char* requirement : {"a; os_name == 'nt'", "a @ https://x.test/a.whl#sha256=0",
                                    "a>=1, <2", "null", "a; extra == \"x # y\""}) {
      const std::string added = with_packages(start, "r", {requirement});

      EXPECT_THAT(recipe(added).packages, Contains(requirement)) << added;
      EXPECT_THAT(
          recipe(without_packages(with_packages(added, "r", {"y"}), "r", {requirement})).packages,
          AllOf(Contains("y"), Not(Contains(requirement))));
    }
  }
}

TEST(EditPackages, LeavesAFileAloneThatHasThePackage) {
  EXPECT_EQ(with_packages("packages: [ a,b ]", "r", {"a"}), "packages: [ a,b ]");
}

TEST(EditPackages, RefusesWhatItCannotDoRight) {
  const auto adding = [](const std::string& text, const std::string& requirement) {
    return failure_of([&] { (void)with_packages(text, "r", {requirement}); });
  };
  EXPECT_THAT(adding("{python: 3, packages: [a]}", "b"), HasSubstr("cannot-edit"));
  EXPECT_THAT(adding("python: 3", "--index-url=x"), HasSubstr("not a requirement"));
  EXPECT_THAT(failure_of([] { (void)without_packages("packages: a", "r", {"b"}); }),
              HasSubstr("unknown-package"));
}

}  // namespace

}  // namespace gpusetup
