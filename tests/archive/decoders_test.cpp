#include "archive/decoders.h"

#include <bzlib.h>
#include <lzma.h>

#include <random>

#include "archive/errors.h"
#include "support/helpers.h"

namespace gpusetup {
namespace {

/// In blocks of 100 kB, the smallest.
std::string as_bzip2(std::string bytes) {
  std::string packed(bytes.size() * 2 + 600, '\0');
  auto size = static_cast<unsigned>(packed.size());
  EXPECT_EQ(BZ2_bzBuffToBuffCompress(packed.data(), &size, bytes.data(),
                                     static_cast<unsigned>(bytes.size()), 1, 0, 0),
            BZ_OK);
  return packed.substr(0, size);
}

std::string as_xz(const std::string& bytes) {
  std::string packed(bytes.size() * 2 + 600, '\0');
  lzma_mt settings{};
  settings.threads = 1;
  settings.block_size = 100'000;
  lzma_stream stream{};
  EXPECT_EQ(lzma_stream_encoder_mt(&stream, &settings), LZMA_OK);
  stream.next_in = reinterpret_cast<const std::uint8_t*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<std::uint8_t*>(packed.data());
  stream.avail_out = packed.size();
  while (lzma_code(&stream, LZMA_FINISH) == LZMA_OK) {
  }
  packed.resize(stream.total_out);
  lzma_end(&stream);
  return packed;
}

std::string decoded(ByteSource (*decode)(ByteSource), std::string_view packed, std::size_t step) {
  const ByteSource source = decode([&] {
    const std::string_view block = packed.substr(0, step);
    packed.remove_prefix(block.size());
    return block;
  });
  std::string bytes;
  for (std::string_view block = source(); !block.empty(); block = source()) bytes += block;
  return bytes;
}

std::string drawn_from(const std::string& letters, std::size_t size, unsigned seed) {
  std::mt19937 random(seed);
  std::string bytes;
  while (bytes.size() < size) {
    // A run would be written with its length, which is one more letter.
    const char letter = letters[random() % letters.size()];
    if (!bytes.ends_with(letter)) bytes += letter;
  }
  return bytes;
}

TEST(Decoders, GiveTheSameBytesHoweverTheInputIsCut) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    // Ten blocks, which begin at most of the eight places in a byte.
    const std::string bytes = drawn_from("abcdefghijk", 950'000 + seed, seed);
    const std::size_t step = std::size_t{1} << (6 * seed);
    EXPECT_TRUE(decoded(decode_bzip2, as_bzip2(bytes), step) == bytes) << seed;
    EXPECT_TRUE(decoded(decode_xz, as_xz(bytes), step) == bytes) << seed;
  }
}

TEST(Decoders, ReadABzip2StreamThatEndsAtAnyBit) {
  for (unsigned size = 0; size < 100; ++size) {
    const std::string bytes = drawn_from("abcdef", size, size);
    EXPECT_EQ(decoded(decode_bzip2, as_bzip2(bytes), 7), bytes);
  }
}

TEST(Decoders, ReadStreamsThatFollowEachOther) {
  EXPECT_EQ(decoded(decode_bzip2, as_bzip2("one") + as_bzip2("") + as_bzip2("two") + "padding", 5),
            "onetwo");
  EXPECT_EQ(decoded(decode_xz, as_xz("one") + as_xz("two"), 5), "onetwo");
}

TEST(Decoders, ReadABzip2BlockThatGrowsFiftyFold) {
  std::string bytes;
  bytes.resize(12'000'000, 'z');
  EXPECT_TRUE(decoded(decode_bzip2, as_bzip2(bytes), 4096) == bytes);
}

TEST(Decoders, AreNotMisledByABzip2MarkInsideABlock) {
  // A block lists the bytes that it uses, as 16 bits for each row of 16.
  for (const std::uint64_t mark : {0x314159265359U, 0x177245385090U}) {
    std::string letters;
    for (int bit = 0; bit < 48; ++bit) {
      if ((mark >> (47 - bit) & 1U) != 0) letters += static_cast<char>(bit);
    }
    const std::string bytes = drawn_from(letters, 250'000, 1);
    EXPECT_TRUE(decoded(decode_bzip2, as_bzip2(bytes), 4096) == bytes);
  }
}

TEST(Decoders, NeverGiveWrongBytesForDamagedOnes) {
  const std::string bytes = drawn_from("abc", 210'000, 2);
  std::mt19937 random(static_cast<unsigned>(bytes.size()));
  for (const auto& [decode, packed] :
       {std::pair(&decode_bzip2, as_bzip2(bytes)), std::pair(&decode_xz, as_xz(bytes))}) {
    for (int round = 0; round < 30; ++round) {
      const std::size_t place = 4 + random() % (packed.size() - 12);
      std::string damaged = packed;
      damaged[place] = static_cast<char>(~damaged[place]);
      EXPECT_THROW((void)decoded(decode, packed.substr(0, place), 999), BadArchive) << place;
      try {
        EXPECT_TRUE(decoded(decode, damaged, 999) == bytes) << place;
      } catch (const BadArchive&) {
        // That is the usual answer; a few bytes of a header are never used.
      }
    }
  }
}

}  // namespace
}  // namespace gpusetup
