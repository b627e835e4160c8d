#include "base/digest.h"

#include <fmt/format.h>
#include <isa-l/crc64.h>
#include <openssl/evp.h>

#include <array>
#include <cerrno>
#include <map>
#include <span>
#include <stdexcept>

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"

namespace gpusetup {

std::optional<Digest> Digest::parse(std::string_view text) {
  static const std::map<std::string, std::size_t> lengths = {
      {"sha256", 64}, {"sha512", 128}, {"md5", 32}};
  const std::size_t colon = text.find(':');
  Digest digest{
      .algorithm = colon == std::string_view::npos ? "sha256" : lower(text.substr(0, colon)),
      .hex = lower(text.substr(colon + 1))};
  if (digest.hex.empty() || digest.hex.size() != value_of(lengths, digest.algorithm) ||
      digest.hex.find_first_not_of("0123456789abcdef") != std::string::npos) {
    return std::nullopt;
  }
  return digest;
}

std::string Digest::record_text() const {
  std::vector<unsigned char> bytes;
  for (std::size_t at = 0; at < hex.size(); at += 2) {
    bytes.push_back(static_cast<unsigned char>(parse_number(hex.substr(at, 2), 16).value_or(0)));
  }
  std::vector<unsigned char> letters(2 * bytes.size() + 4);
  const int size = EVP_EncodeBlock(letters.data(), bytes.data(), static_cast<int>(bytes.size()));
  std::string text(letters.begin(), letters.begin() + size);
  std::erase(text, '=');
  return algorithm + "=" + replace_all(replace_all(text, "+", "-"), "/", "_");
}

Hasher::Hasher(std::string algorithm)
    : algorithm_(std::move(algorithm)), context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  errno = 0;
  if (!context_ ||
      EVP_DigestInit_ex(context_.get(), EVP_get_digestbyname(algorithm_.c_str()), nullptr) != 1) {
    if (errno == ENOMEM) throw std::bad_alloc();
    throw std::runtime_error("OpenSSL does not offer " + algorithm_);
  }
}

void Hasher::add(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
}

void Hasher::add_file(const fs::path& file) {
  read_blocks(file, [&](std::string_view block) { add(block); });
}

Digest Hasher::finish() {
  std::array<unsigned char, EVP_MAX_MD_SIZE> bytes{};
  unsigned int size = 0;
  EVP_DigestFinal_ex(context_.get(), bytes.data(), &size);
  return {algorithm_, fmt::format("{:02x}", fmt::join(std::span(bytes.data(), size), ""))};
}

std::string sha256_of(std::string_view bytes) {
  Hasher hasher;
  hasher.add(bytes);
  return hasher.finish().hex;
}

Digest hash_file(const fs::path& file, const std::string& algorithm) {
  Hasher hasher(algorithm);
  hasher.add_file(file);
  return hasher.finish();
}

std::uint64_t crc64_of(std::string_view bytes, std::uint64_t before) {
  return crc64_ecma_refl(before, reinterpret_cast<const unsigned char*>(bytes.data()),
                         bytes.size());
}

std::uint64_t crc64_of_file(const fs::path& file) {
  std::uint64_t crc = 0;
  read_blocks(file, [&](std::string_view block) { crc = crc64_of(block, crc); });
  return crc;
}

}  // namespace gpusetup
