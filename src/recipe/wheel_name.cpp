#include "recipe/wheel_name.h"

namespace gpusetup {
namespace {

std::string framework_of(const std::string& distribution) {
  if (distribution == "torch") return "pytorch";
  if (distribution == "jaxlib") return "jax";
  for (const char* name : {"tensorflow", "tf-nightly"}) {
    for (const char* suffix : {"", "-gpu", "-cpu"}) {
      if (distribution == std::string(name) + suffix) return "tensorflow";
    }
  }
  return "";
}

void read_platform(const std::string& tag, WheelName& name) {
  if (has(tag, "linux")) name.os = Os::linux;
  if (tag.starts_with("win")) name.os = Os::windows;
  if (tag.starts_with("macosx")) name.os = Os::macos;
  if (has(tag, "x86_64") || has(tag, "amd64")) name.arch = Arch::x86_64;
  if (has(tag, "aarch64") || has(tag, "arm64")) name.arch = Arch::aarch64;

  const Strings words = split(tag, "_");
  if (words.size() > 2 && words[0] == "manylinux") {
    name.glibc = Version::parse(words[1] + "." + words[2]);
  }
  if (tag.starts_with("manylinux2010")) name.glibc = Version({2, 12});
  if (tag.starts_with("manylinux2014")) name.glibc = Version({2, 17});
}

}  // namespace

std::optional<WheelName> WheelName::parse(const std::string& file_name) {
  if (!file_name.ends_with(".whl")) return std::nullopt;
  const Strings parts = split(lower(file_name.substr(0, file_name.size() - 4)), "-");
  if (parts.size() != 5 && parts.size() != 6) return std::nullopt;
  const auto version = Version::leading(parts[1]);
  // A browser's second copy ends in " (1)", which no installer accepts.
  if (!version || has(parts.back(), " ")) return std::nullopt;

  WheelName name{.distribution = replace_all(parts[0], "_", "-"), .version = *version};
  name.framework = framework_of(name.distribution);
  for (const std::string& tag : split(parts[parts.size() - 3], ".")) {
    if (!tag.starts_with("cp") || tag.size() < 4) continue;
    if (auto python = Version::parse(tag.substr(2, 1) + "." + tag.substr(3))) {
      name.pythons.push_back(*python);
    }
  }
  name.and_later_pythons = parts[parts.size() - 2] == "abi3";
  read_platform(parts.back(), name);
  return name;
}

}  // namespace gpusetup
