#include "cli/progress_display.h"

#include "support/helpers.h"

namespace gpusetup {
namespace {

/// What is shown of a resumed download that gains 50 MB in each of some ticks.
std::string shown(std::optional<int> columns, int ticks, std::chrono::seconds tick) {
  std::string text;
  ProgressDisplay::Clock::time_point now;
  ProgressDisplay display(
      {[&](const std::string& more) { text += more; }, columns, [&] { return now; }});
  for (int done = 0; done <= ticks; ++done, now += tick) {
    display.advance("cudnn.tar.bz2", 100'000'000U + 50'000'000U * static_cast<unsigned>(done),
                    500'000'000);
  }
  return text;
}

TEST(ProgressDisplay, ATerminalGetsABarWithSpeedAndTimeLeft) {
  EXPECT_EQ(shown(80, 1, std::chrono::seconds(10)),
            "cudnn.tar.bz2            [===        ] 150 MB of 500 MB, 5 MB/s, 1m10s left\n");
}

TEST(ProgressDisplay, ABarNeverWraps) {
  for (const int columns : {10, 40, 60, 200}) {
    EXPECT_LE(shown(columns, 1, std::chrono::seconds(1)).size(), static_cast<std::size_t>(columns));
  }
}

TEST(ProgressDisplay, ALogGetsAPlainLineEveryTenSeconds) {
  EXPECT_EQ(shown(std::nullopt, 3, std::chrono::seconds(5)),
            "cudnn.tar.bz2: 200 MB of 500 MB, 10 MB/s, 30s left\n");
}

TEST(ProgressDisplay, ALogGetsOneLineForSeveralTasks) {
  std::string text;
  ProgressDisplay::Clock::time_point now;
  ProgressDisplay display(
      {[&](const std::string& more) { text += more; }, std::nullopt, [&] { return now; }});
  display.advance("a.whl", 0, 2'000'000);
  display.advance("b.whl", 0, 9'000'000);
  display.advance("c.whl", 0, std::nullopt);
  now += std::chrono::seconds(10);
  display.advance("a.whl", 1'000'000, 2'000'000);

  EXPECT_EQ(text, "b.whl: 0 B of 9 MB; 2 more under way\n");
}

}  // namespace
}  // namespace gpusetup
