#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace gpusetup {

struct Digest {
  std::string algorithm;  ///< sha256, sha512 or md5.
  std::string hex;        ///< Lower case.

  /// Accepts "sha256:HEX", or the digits of a SHA-256 alone.
  [[nodiscard]] static std::optional<Digest> parse(std::string_view text);
  [[nodiscard]] std::string text() const { return algorithm + ":" + hex; }
  /// As a wheel's RECORD spells it: "sha256=" and URL-safe Base64 with no padding.
  [[nodiscard]] std::string record_text() const;

  friend bool operator==(const Digest&, const Digest&) = default;
};

class Hasher {
 public:
  explicit Hasher(std::string algorithm = "sha256");

  void add(std::string_view bytes);
  void add_file(const std::filesystem::path& file);
  [[nodiscard]] Digest finish();

 private:
  std::string algorithm_;
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

/// The SHA-256 of `bytes`, in hexadecimal digits.
[[nodiscard]] std::string sha256_of(std::string_view bytes);
[[nodiscard]] Digest hash_file(const std::filesystem::path& file,
                               const std::string& algorithm = "sha256");

/// The CRC-64 of xz. It shows a change as surely as a hash does, unless the change was made to fool
/// it, and is ten times as fast. `before` is the CRC of the bytes that came before these.
[[nodiscard]] std::uint64_t crc64_of(std::string_view bytes, std::uint64_t before = 0);
[[nodiscard]] std::uint64_t crc64_of_file(const std::filesystem::path& file);

}  // namespace gpusetup
