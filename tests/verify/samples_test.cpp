#include "support/helpers.h"

#include "base/files.h"
#include "verify/samples.h"

namespace gpusetup {
namespace {

TEST(Samples, AreFoundInTheLayoutOfAnOldToolkit) {
  const ScratchFolder root(fs::temp_directory_path());
  for (const char* file :
       {"common/inc/helper_cuda.h", "common/src/helper.cpp", "0_Simple/clock/clock.cu",
        "0_Simple/clock/part/more.cu", "7_Libraries/MC/Makefile", "7_Libraries/MC/src/main.cpp"}) {
    write_file(root.path() / file, "");
  }

  const SampleTree tree = scan_samples(root.path());

  EXPECT_EQ(tree.common, root.path() / "common" / "inc");
  EXPECT_THAT(tree.samples, ElementsAre(testing::Key("MC"), testing::Key("clock")));
}

TEST(Samples, GetTheMachinesCardsInPlaceOfEveryListButOneOfASingleTarget) {
  const std::string set = "set(CMAKE_CUDA_ARCHITECTURES ";

  EXPECT_EQ(with_architectures(set + "72 87)\n" + set + "50 52)\n" + set + "50)", {"61", "86"}),
            set + "61 86)\n" + set + "61 86)\n" + set + "50)");
  EXPECT_EQ(oldest_card_of("SMS ?= 53 61\nelse\nSMS ?= 100 120\n"), version("10.0"));
  EXPECT_EQ(oldest_card_of("SMS ?= \nall:"), std::nullopt);
}

}  // namespace
}  // namespace gpusetup
