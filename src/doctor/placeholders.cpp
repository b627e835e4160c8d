#include "doctor/placeholders.h"

#include <algorithm>

#include "base/collections.h"

namespace gpusetup {
namespace {

/// "120" is 12.0.
Version capability(const std::string& digits) {
  const auto number = static_cast<int>(parse_number(digits).value_or(0) % 10000);
  return Version({number / 10, number % 10});
}

/// "9.0", or "11.0 to 11.8"; with `open`, "12.8 or later" if it reaches the newest.
template <typename Test>
std::string cuda_lines(const Catalog& catalog, Test test, bool open = false) {
  std::vector<Version> lines;
  for (const CudaRelease& cuda : catalog.cuda) {
    if (test(cuda)) add_once(lines, cuda.version.line());
  }
  if (lines.empty()) return "";
  if (open && lines.front() == catalog.cuda.rows().front().version.line()) {
    return lines.back().text() + " or later";
  }
  return lines.back().text() + (lines.size() > 1 ? " to " + lines.front().text() : " exactly");
}

bool has_library(const CudaRelease& cuda, const std::string& file) {
  const bool is_dll = file.ends_with(".dll");
  const Os os = is_dll ? Os::windows : Os::linux;
  return std::ranges::any_of(is_dll ? cuda.dlls : cuda.sonames, [&](const auto& library) {
    return file == library_file(library.first, library.second, os) ||
           file == library_file(library.first, library.second, Os::macos);
  });
}

/// The oldest build with code for a new card, or the newest for an old one.
std::string pytorch_for(const Version& card, const Catalog& catalog) {
  std::vector<const Release*> builds;
  const Release* newest = nullptr;
  for (const Release& build : catalog.releases_of("pytorch")) {
    if (!build.uses_gpu || !build.needs.platforms.includes(Os::linux)) continue;
    if (newest == nullptr) newest = &build;
    if (std::ranges::any_of(build.needs.sass, [&](const Version& code) {
          return code.part(0) == card.part(0) && code <= card;
        })) {
      builds.push_back(&build);
    }
  }
  if (newest == nullptr || builds.empty()) return "";
  const bool is_new = builds.front()->version == newest->version && card >= Version({8, 0});
  const Release& build = *(is_new ? builds.back() : builds.front());
  return "`pytorch: " + build.version.text() + "+" + build.build + (is_new ? "` or later" : "`");
}

std::string look_up(const std::string& name, const std::string& value, const Catalog& catalog) {
  if (name == "capability") return capability(value).text();
  if (name == "pytorch_for") return pytorch_for(capability(value), catalog);
  if (name == "cuda_with") {
    return cuda_lines(catalog, [&](const CudaRelease& cuda) { return has_library(cuda, value); });
  }
  if (name == "cuda_for") {
    const auto targets = [&](const CudaRelease& cuda) {
      return contains(cuda.targets, capability(value));
    };
    return cuda_lines(catalog, targets, true);
  }
  if (name == "xcode_before") {
    // Apple's clang 8.1, which reports 80100, came with Xcode 8.3.
    std::optional<Version> newest;
    const auto clang = static_cast<int>(parse_number(value).value_or(0) % 1000000);
    const Version refused({clang / 10000, clang % 10000 == 0 ? 0 : 3});
    for (const CudaRelease& cuda : catalog.cuda) {
      if (cuda.xcode.best < refused) newest = std::max(newest, cuda.xcode.best);
    }
    return newest.value_or(Version()).text();
  }
  return name.empty() ? value : "";
}

bool fill(std::string& text, const Strings& captures, const Catalog& catalog) {
  for (std::size_t at = text.find('{'); at != std::string::npos; at = text.find('{', at)) {
    const std::string inside = text.substr(at + 1, text.find('}', at) - at - 1);
    const std::size_t colon = inside.find(':');
    const std::size_t number = parse_number(inside.substr(colon + 1)).value_or(0);
    if (number == 0 || number > captures.size()) return false;
    const std::string value = look_up(colon == std::string::npos ? "" : inside.substr(0, colon),
                                      captures[number - 1], catalog);
    if (value.empty()) return false;
    text.replace(at, inside.size() + 2, value);
    at += value.size();
  }
  return true;
}

}  // namespace

std::optional<Finding> filled_in(Finding finding, const Strings& captures, const Catalog& catalog) {
  for (std::string* text : {&finding.summary, &finding.cause, &finding.remedy}) {
    if (!fill(*text, captures, catalog)) return std::nullopt;
  }
  return finding;
}

}  // namespace gpusetup
