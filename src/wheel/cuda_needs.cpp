#include "wheel/cuda_needs.h"

#include <algorithm>
#include <array>

#include "archive/reader.h"
#include "base/files.h"
#include "base/text.h"

namespace gpusetup {
namespace {

constexpr std::array known_libraries = {"cudart",   "cublas",   "cufft", "curand",
                                        "cusolver", "cusparse", "cudnn"};
constexpr std::size_t max_record_bytes = std::size_t{1} << 20;
constexpr std::size_t longest_library_name = 40;

/// The suffix in what follows a library's name: ".so.10.0", "64_100.dll" or ".8.0.dylib".
std::string suffix_in(std::string_view rest) {
  const bool is_shared_object = rest.starts_with(".so.");
  for (const std::string_view start : {".so.", "64_", "."}) {
    if (!rest.starts_with(start)) continue;
    rest.remove_prefix(start.size());
    const std::size_t end = rest.find_first_not_of("0123456789.");
    if (end == std::string_view::npos) return "";  // Cut short: the next block has it whole.
    const bool is_name = is_shared_object || rest.substr(end).starts_with("dll") ||
                         rest.substr(end).starts_with("dylib");
    // A third number is a file's exact version, and no part of the name that programs load.
    const auto number = Version::leading(rest.substr(0, end));
    return is_name && number && number->size() <= 2 ? replace_all(number->text(), ".", "") : "";
  }
  return "";
}

void find_library_names(std::string_view bytes, CudaNeeds& needs) {
  for (const std::string_view library : known_libraries) {
    for (std::size_t at = bytes.find(library); at != std::string_view::npos;
         at = bytes.find(library, at + 1)) {
      const std::string suffix = suffix_in(bytes.substr(at + library.size(), longest_library_name));
      if (!suffix.empty()) needs.libraries.emplace(library, suffix);
    }
  }
}

void search_binary(const ByteSource& content, CudaNeeds& needs) {
  std::string window;
  for (std::string_view block = content(); !block.empty(); block = content()) {
    window.erase(0, window.size() - std::min(window.size(), 2 * longest_library_name));
    window += block;
    find_library_names(window, needs);
  }
}

std::string read_record(const ByteSource& content) {
  std::string text;
  for (auto block = content(); !block.empty() && text.size() < max_record_bytes;
       block = content()) {
    text += block;
  }
  return text;
}

/// `CudaVersion("3.5"), CudaVersion("7.0")` up to TensorFlow 2.2, and `60, 70` in later ones.
std::vector<Version> read_capabilities(const Strings& words) {
  std::vector<Version> capabilities;
  for (const std::string& word : words) {
    const auto number = Version::parse(word);
    if (!number) continue;
    capabilities.push_back(
        number->size() > 1 ? *number : Version({number->part(0) / 10, number->part(0) % 10}));
  }
  std::sort(capabilities.begin(), capabilities.end());
  return capabilities;
}

void read_tensorflow_config(const std::string& text, CudaNeeds& needs) {
  for (const std::string& line : split(text, "\n")) {
    const Strings words = split(line, " \t\",()");
    if (words.size() < 3 || words[0] != "#define") continue;
    const std::string& value = words[2];
    // On Windows these hold the end of a DLL's name, such as "64_100".
    const std::string suffix = replace_all(replace_all(value, "64_", ""), ".", "");
    if (words[1] == "TF_CUDNN_VERSION") {
      needs.libraries["cudnn"] = value.starts_with("64_") ? suffix : split(value, ".").front();
    }
    if (words[1] == "TF_CUDA_VERSION" && value.starts_with("64_")) {
      needs.libraries.emplace("cudart", suffix);
    }
    if (words[1] == "TF_CUDART_VERSION") needs.libraries["cudart"] = suffix;
    if (words[1] == "TF_CUDA_VERSION") needs.built_with = Version::parse(value);
    if (words[1].ends_with("_CAPABILITIES")) needs.machine_code = read_capabilities(words);
  }
}

/// Returns whether the record says that the build has no CUDA.
bool read_build_record(const std::string& path, const std::string& text, CudaNeeds& needs) {
  if (path.ends_with("cuda_config.h")) read_tensorflow_config(text, needs);
  if (path.ends_with("build_info.py")) {
    find_library_names(text, needs);
    return has(text, "is_cuda_build = False") || has(text, "'is_cuda_build', False") ||
           has(text, "'is_cuda_build': False");
  }
  for (const std::string& line : split(text, "\n")) {
    const Strings words = split(line, " =:'\"");
    if (path == "torch/version.py" && words.size() > 1 && words.front() == "cuda") {
      needs.built_with = Version::parse(words.back());
      return !needs.built_with;
    }
    if (line.starts_with("Requires-Dist: ") && !has(line, "extra ==") &&
        (has(line, " nvidia-cu") || has(line, " cuda-toolkit"))) {
      needs.brings_cuda = true;
    }
  }
  return false;
}

bool is_build_record(const std::string& path) {
  return path.ends_with("/cuda_config.h") || path.ends_with("/platform/build_info.py") ||
         path == "torch/version.py" || path.ends_with(".dist-info/METADATA");
}

bool is_binary(const std::string& name) {
  return name.ends_with(".so") || has(name, ".so.") || name.ends_with(".pyd") ||
         name.ends_with(".dll") || name.ends_with(".dylib");
}

}  // namespace

CudaNeeds read_cuda_needs(const fs::path& wheel) {
  CudaNeeds needs;
  bool is_cpu_build = false;
  ArchiveReader records(wheel);
  while (const auto member = records.next()) {
    const std::string name = fs::path(member->path).filename().string();
    if (is_binary(name) && (name.starts_with("libcudart") || name.starts_with("cudart64"))) {
      needs.brings_cuda = true;
    }
    if (!is_build_record(member->path)) continue;
    is_cpu_build =
        read_build_record(member->path, read_record(records.content()), needs) || is_cpu_build;
  }
  if (is_cpu_build) return {};
  if (needs.names_cuda() && (needs.libraries.contains("cudnn") || needs.brings_cuda)) return needs;

  ArchiveReader binaries(wheel);
  while (const auto member = binaries.next()) {
    if (is_binary(fs::path(member->path).filename().string())) {
      search_binary(binaries.content(), needs);
    }
  }
  return needs;
}

}  // namespace gpusetup
