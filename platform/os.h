#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

// The operating systems and processors that gpusetup knows. Their names in files, flags and JSON
// are spelt here and nowhere else.

namespace gpusetup {

enum class Os { linux, windows, macos };
enum class Arch { x86_64, aarch64 };

constexpr std::array all_systems = {Os::linux, Os::windows, Os::macos};

[[nodiscard]] inline std::string to_string(Os os) {
  if (os == Os::linux) return "linux";
  return os == Os::windows ? "windows" : "macos";
}

[[nodiscard]] inline std::string to_string(Arch arch) {
  return arch == Arch::x86_64 ? "x86_64" : "aarch64";
}

[[nodiscard]] inline std::optional<Os> os_named(std::string_view name) {
  for (const Os os : all_systems) {
    if (to_string(os) == name) return os;
  }
  return std::nullopt;
}

[[nodiscard]] inline std::optional<Arch> arch_named(std::string_view name) {
  for (const Arch arch : {Arch::x86_64, Arch::aarch64}) {
    if (to_string(arch) == name) return arch;
  }
  return std::nullopt;
}

/// What a program or a package is built for.
struct Platform {
  Os os = Os::linux;
  Arch arch = Arch::x86_64;

  /// "linux x86_64"
  [[nodiscard]] std::string text() const { return to_string(os) + " " + to_string(arch); }

  friend bool operator==(const Platform&, const Platform&) = default;
};

}  // namespace gpusetup
