#include "archive/self_extractor.h"

#include <zlib.h>

#include "archive/reader.h"
#include "base/collections.h"
#include "base/programs.h"

namespace gpusetup {
namespace {

std::string first_bytes(const std::filesystem::path& file, std::size_t count) {
  InputFile input(file);
  std::string bytes;
  for (auto block = input.read(); !block.empty() && bytes.size() < count; block = input.read()) {
    bytes += block.substr(0, count - bytes.size());
  }
  return bytes;
}

/// The extractor program holds the 7z signature too, in order to search for it. Only in the real
/// header is the signature followed by the CRC of the next 20 bytes.
bool is_7z_header(std::string_view header) {
  if (header.size() < 32) return false;
  const auto* bytes = reinterpret_cast<const unsigned char*>(header.data());
  uLong stated = 0;
  for (int index = 11; index >= 8; --index) stated = stated << 8 | bytes[index];
  return crc32(0, bytes + 12, 20) == stated;
}

}  // namespace

bool is_windows_program(const std::filesystem::path& file) { return first_bytes(file, 2) == "MZ"; }

std::int64_t find_7z_archive(const std::filesystem::path& file) {
  constexpr std::string_view signature = "7z\xBC\xAF\x27\x1C";
  const std::string start = first_bytes(file, std::size_t{8} << 20);
  for (std::size_t at = start.find(signature); at != std::string::npos;
       at = start.find(signature, at + 1)) {
    if (is_7z_header(std::string_view(start).substr(at))) return static_cast<std::int64_t>(at);
  }
  throw BadArchive("it is a program with no 7z archive in its first 8 MiB");
}

void extract_with_7zip(const std::filesystem::path& file, const std::filesystem::path& folder,
                       const std::string& problem) {
  Variables variables = platform::environment();
  if (platform::is_windows()) {
    variables["PATH"] += ";" + value_of(variables, "PROGRAMFILES") + "\\7-Zip";
  }
  auto program = find_program("7z", variables);
  if (!program) program = find_program("7zz", variables);
  if (!program) throw BadArchive(problem + "; 7-Zip may read it, and is used once it is installed");
  const platform::Outcome outcome = run_logged(
      {.arguments = {program->string(), "x", "-y", "-o" + folder.string(), "--", file.string()},
       .environment = variables});
  if (!outcome.succeeded()) {
    throw BadArchive(problem + "; 7-Zip failed too: " + describe_failure(outcome));
  }
}

}  // namespace gpusetup
