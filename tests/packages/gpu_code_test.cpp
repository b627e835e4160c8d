#include "packages/gpu_code.h"

#include <random>

#include "base/files.h"
#include "support/helpers.h"

namespace gpusetup {
namespace {

std::string field(std::uint64_t number, std::size_t size) {
  std::string bytes;
  for (std::size_t index = 0; index < size; ++index) {
    bytes += static_cast<char>(number >> (8 * index));
  }
  return bytes;
}

/// As nvcc writes it: test_builds_real.py compares the reader with cuobjdump on real files.
struct CodeEntry {
  int number = 0;
  int ptx_version = 0;
  std::uint64_t flags = 0x11;
  std::uint64_t size = 4000;
  std::uint64_t unpacked = 0;

  [[nodiscard]] std::string bytes() const {
    const auto format = static_cast<std::uint64_t>(ptx_version == 0 ? 17 : ptx_version);
    return field(ptx_version == 0 ? 2 : 1, 2) + field(0x101, 2) + field(64, 4) + field(size, 8) +
           field(0, 8) + field(format % 10, 2) + field(format / 10, 2) +
           field(static_cast<std::uint64_t>(number), 4) + field(0, 8) + field(flags, 8) +
           field(0, 8) + field(unpacked, 8) + std::string(size, 'x');
  }
};

std::string fatbin(const std::vector<CodeEntry>& entries) {
  std::string body;
  for (const CodeEntry& entry : entries) body += entry.bytes();
  return field(0xBA55ED50, 4) + field(1, 2) + field(16, 2) + field(body.size(), 8) + body;
}

GpuCode code_in(const std::string& bytes) {
  const ScratchFolder scratch(fs::temp_directory_path());
  write_file(scratch.path() / "library", bytes);
  return read_gpu_code(scratch.path() / "library");
}

CodeFit fit(const std::vector<CodeEntry>& entries, const std::string& card,
            const std::string& driver_cuda = "") {
  return fit_of(code_in(fatbin(entries)), version(card), Version::parse(driver_cuda));
}

constexpr std::uint64_t exact = 0x100011;
constexpr std::uint64_t family = 0x200011;

TEST(GpuCode, MachineCodeRunsOnLaterCardsOfItsOwnGenerationAlone) {
  EXPECT_EQ(fit({{80}}, "8.6"), CodeFit::machine_code);
  EXPECT_EQ(fit({{86}}, "8.0"), CodeFit::none);
  EXPECT_EQ(fit({{86}}, "9.0"), CodeFit::none);
  EXPECT_EQ(fit({{100}}, "12.0"), CodeFit::none);
}

TEST(GpuCode, PtxReachesLaterGenerationsIfTheDriverKnowsItsVersion) {
  EXPECT_EQ(fit({{86}, {86, 87}}, "12.0"), CodeFit::ptx);
  EXPECT_EQ(fit({{86, 87}}, "9.0", "12.8"), CodeFit::ptx);
  EXPECT_EQ(fit({{86, 87}}, "9.0", "12.4"), CodeFit::ptx_too_new);
  EXPECT_EQ(fit({{86, 84}}, "9.0", "12.4"), CodeFit::ptx);
  EXPECT_EQ(fit({{86, 90}}, "9.0", "12.9"), CodeFit::ptx_too_new);
  EXPECT_EQ(fit({{86, 87}, {90}}, "9.0", "12.4"), CodeFit::machine_code);
  EXPECT_EQ(fit({{86, 87}}, "7.5"), CodeFit::none);
}

TEST(GpuCode, ASuffixLimitsEvenPtxToOneCardOrOneFamily) {
  EXPECT_EQ(fit({{90, 0, exact}}, "9.0"), CodeFit::machine_code);
  EXPECT_EQ(fit({{120, 0, exact}, {120, 87, exact}}, "12.1"), CodeFit::none);
  EXPECT_EQ(fit({{100, 88, family}}, "10.3"), CodeFit::ptx);
  EXPECT_EQ(fit({{100, 88, family}}, "12.0"), CodeFit::none);
}

TEST(GpuCode, AModuleWithNoKernelIsNoCodeHoweverItIsCompressed) {
  EXPECT_THAT(code_in(fatbin({{.number = 52, .size = 872}, {52, 87, 0x11, 68}})).modules,
              IsEmpty());
  EXPECT_THAT(code_in(fatbin({{52, 0, 0x2011, 400, 872}})).modules, IsEmpty());
  EXPECT_EQ(describe(code_in(fatbin({{86, 0, 0x8011, 400, 2600}})).targets()), "sm_86");
}

TEST(GpuCode, OneStrayModuleDoesNotSpeakForALibrary) {
  std::string library = fatbin({{70}, {80}, {80, 78}});
  for (int module = 0; module < 30; ++module) library += fatbin({{70}, {80}});
  // Modules for one generation are extras, and do not count against a card.
  for (int module = 0; module < 900; ++module) library += fatbin({{90, 0, exact, 8, 9000}});

  EXPECT_EQ(fit_of(code_in(library), version("12.0"), {}), CodeFit::none);
  EXPECT_EQ(fit_of(code_in(library), version("7.5"), {}), CodeFit::machine_code);
}

TEST(GpuCode, FindsEveryModuleWhereverItLiesAndNoneInDamagedData) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same cases on every run.
  const std::string whole = fatbin({{75}, {86}, {86, 87}});
  for (int round = 0; round < 40; ++round) {
    // Around the ends of the first blocks that the file is read in.
    std::string bytes((std::size_t{8192} << (2 * (round % 3))) - 20 + random() % 40, 'P');
    bytes.append(whole).append(whole, 0, 8).append(random() % 9000, '\xED').append(whole);
    bytes += whole.substr(0, random() % whole.size());

    const GpuCode code = code_in(bytes);

    ASSERT_EQ(code.modules.size(), 1);
    EXPECT_EQ(describe(code.targets()), "sm_75, sm_86, compute_86");
    EXPECT_EQ(code.modules.begin()->second, 2);
  }
}

}  // namespace
}  // namespace gpusetup
