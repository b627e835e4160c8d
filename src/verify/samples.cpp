#include "verify/samples.h"

#include <fmt/core.h>

#include "base/files.h"
#include "base/programs.h"

namespace gpusetup {
namespace {

/// Enough for <root>/cuda-samples/Samples/<group>/<sample>, and for a folder or two above that.
constexpr int deepest_sample = 6;

constexpr std::string_view cmake_list = "set(CMAKE_CUDA_ARCHITECTURES ";

bool is_sample(const fs::path& folder) {
  const auto has_build_file = [&] {
    return fs::exists(folder / "Makefile") || fs::exists(folder / "CMakeLists.txt");
  };
  return !source_files(folder).empty() ||
         (!source_files(folder / "src").empty() && has_build_file());
}

void scan(const fs::path& folder, int depth, SampleTree& tree) {
  const std::string name = folder.filename().string();
  for (const fs::path& headers : {folder, folder / "inc"}) {
    if (!fs::exists(headers / "helper_cuda.h")) continue;
    if (tree.common.empty()) tree.common = headers;
    return;
  }
  if (depth > 0 && is_sample(folder)) {
    tree.samples.emplace(name, folder);
    return;
  }
  if (depth == deepest_sample) return;
  for (const fs::path& entry : list_folder(folder)) {
    const std::string below = entry.filename().string();
    // An earlier build leaves sources of CMake's own.
    if (fs::is_directory(entry) && !below.starts_with('.') && below != "CMakeFiles") {
      scan(entry, depth + 1, tree);
    }
  }
}

/// The first line that has any of the words.
std::string line_with(const std::string& text, std::initializer_list<const char*> words) {
  for (const std::string& line : split(text, "\n")) {
    for (const char* word : words) {
      if (has(line, word)) return line;
    }
  }
  return "";
}

/// From bandwidthTest's three tables, each a heading, two lines and a row of size and speed.
std::string bandwidths(const std::string& output) {
  Strings speeds;
  std::string direction;
  std::string unit;
  for (const std::string& line : split(output, "\n")) {
    const Strings words = split(line, " \t()");
    if (has(line, " Bandwidth, ")) direction = lower(line.substr(0, line.find(" Bandwidth")));
    if (has(line, "Bandwidth(")) unit = words.back();
    if (!unit.empty() && words.size() == 2 && parse_number(words[0])) {
      speeds.push_back(fmt::format("{} {} {}", direction, words[1], unit));
      unit.clear();
    }
  }
  return join(speeds);
}

}  // namespace

Strings source_files(const fs::path& folder) {
  Strings names;
  for (const fs::path& file : list_folder(folder)) {
    const std::string name = file.filename().string();
    // nvcc passes names on through a shell.
    const bool is_plain = name.find_first_of("\"$`\\") == std::string::npos && name[0] != '-';
    if (is_plain && (name.ends_with(".cu") || name.ends_with(".cpp"))) names.push_back(name);
  }
  return names;
}

SampleTree scan_samples(const fs::path& root) {
  SampleTree tree;
  scan(root, 0, tree);
  return tree;
}

std::optional<Version> oldest_card_of(const std::string& build_file) {
  // The last list is for x86_64, where there are several.
  for (const std::string_view start : {cmake_list, std::string_view("SMS ?= ")}) {
    const std::size_t at = build_file.rfind(start);
    if (at == std::string::npos) continue;
    if (const auto number = Version::leading(trim(build_file.substr(at + start.size(), 8)))) {
      return Version({number->part(0) / 10, number->part(0) % 10});
    }
  }
  return std::nullopt;
}

std::string with_architectures(std::string cmake_lists, const Strings& numbers) {
  for (std::size_t at = cmake_lists.find(cmake_list); at != std::string::npos;
       at = cmake_lists.find(cmake_list, at)) {
    at += cmake_list.size();
    const std::size_t size = cmake_lists.find(')', at) - at;
    if (split(cmake_lists.substr(at, size), " ").size() > 1) {
      cmake_lists.replace(at, size, join(numbers, " "));
    }
  }
  return cmake_lists;
}

std::string reason_for_waiving(const std::string& build_output) {
  std::string line = line_with(build_output, {">>>", "not build", "skipping"});
  for (const char* frill : {">>>", "<<<", "WARNING -", "-- "}) line = replace_all(line, frill, "");
  return std::string(trim(line));
}

Check judge_sample_run(const Check& check, const platform::Outcome& outcome) {
  constexpr int waived = 2;
  const std::string said = outcome.output + "\n" + outcome.errors;
  if (outcome.end == platform::Outcome::End::exited && outcome.code == waived) {
    return check.skipped("the sample waived itself: " + last_lines(said, 1));
  }
  // deviceQuery passes even when it counts no devices.
  if (!outcome.succeeded() ||
      !line_with(said, {"FAIL", "Test failed", "Test Failed", "no available device"}).empty()) {
    return check.failed(describe_failure(outcome), outcome);
  }
  const std::string verdict = line_with(said, {"PASS", "Test passed", "Test Passed"});
  if (verdict.empty()) {
    const std::string excuse = line_with(said, {"Waiv", "waiv"});
    return excuse.empty() ? check.passed("it exited with code 0")
                          : check.skipped("the sample waived itself: " + excuse);
  }
  const std::string speeds = bandwidths(said);
  return check.passed(speeds.empty() ? verdict : fmt::format("{}: {}", verdict, speeds));
}

}  // namespace gpusetup
