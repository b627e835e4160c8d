#include "cli/wrap.h"
#include <random>
#include "support/helpers.h"

namespace gpusetup {
namespace {

TEST(Wrap, ContinuesAFindingUnderItsLabel) {
  EXPECT_EQ(wrapped("  cause: it needs driver 450 or newer, and has 410\n", 30),
            "  cause: it needs driver 450\n         or newer, and has 410\n");
}

TEST(Wrap, ContinuesATableInItsLastColumn) {
  EXPECT_EQ(wrapped("  CUDA  12.9  the newest that suits this machine", 32),
            "  CUDA  12.9  the newest that\n              suits this machine");
}

TEST(Wrap, KeepsACommandWhole) {
  EXPECT_EQ(wrapped("hint: to go on, run `gpusetup lock a.yaml` now", 30),
            "hint: to go on, run\n      `gpusetup lock a.yaml`\n      now");
}

TEST(Wrap, CountsCharactersAndNotBytes) {
  const std::string text = "ééééé ééééé ééééé éé";
  EXPECT_EQ(wrapped(text, 20), text);
}

TEST(Wrap, LeavesTextForAPipeAsItIs) {
  const std::string text = std::string(200, 'a') + " b";
  EXPECT_EQ(wrapped(text, std::nullopt), text);
}

TEST(Wrap, KeepsEveryWordAndFillsNoLinePastTheWidth) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::string text;
    for (int word = 0; word < 40; ++word) {
      text += std::string(1 + random() % 15, 'a') + Strings{" ", " ", "  ", ": "}[random() % 4];
    }
    const std::size_t columns = 20 + random() % 80;

    const std::string result = wrapped(text, static_cast<int>(columns));

    ASSERT_EQ(split(result, " \n"), split(text, " "));
    std::istringstream lines(result);
    for (std::string line; std::getline(lines, line);) ASSERT_LE(line.size(), columns) << line;
  }
}

}  // namespace

}  // namespace gpusetup
