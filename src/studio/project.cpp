#include "studio/project.h"

#include <fmt/core.h>

#include "base/embedded.h"

namespace gpusetup {
namespace {

/// Calls `edit` on each stretch of text between `before` and the next `after`.
template <typename Edit>
void edit_between(std::string& text, std::string_view before, std::string_view after, Edit edit) {
  for (std::size_t at = text.find(before); at != std::string::npos; at = text.find(before, at)) {
    at += before.size();
    const std::size_t size = text.find(after, at) - at;
    text.replace(at, size, edit(text.substr(at, size)));
  }
}

/// MSBuild decodes %XX, so percent-encoding makes a name safe for both MSBuild and XML.
std::string escaped(const std::string& file_name) {
  std::string text;
  for (const char letter : file_name) {
    text += has("%$@;'\"&<>*?", {&letter, 1}) ? fmt::format("%{:02X}", static_cast<int>(letter))
                                              : std::string(1, letter);
  }
  return text;
}

}  // namespace

std::string choose_project(const Strings& file_names, const Toolchain& toolchain) {
  std::map<Version, std::string> by_year;
  for (const std::string& name : file_names) {
    if (!name.ends_with(".vcxproj")) continue;
    by_year[Version::leading(name.substr(name.rfind("_vs") + 3)).value_or(Version())] = name;
  }
  if (by_year.empty()) return "";
  const auto newer = by_year.upper_bound(toolchain.toolset_year);
  return (newer == by_year.begin() ? newer : std::prev(newer))->second;
}

std::string new_project(const Strings& sources, const std::string& cmake_lists) {
  std::string libraries;
  for (const std::string& word : split(cmake_lists, " \t\r\n()")) {
    constexpr std::string_view start = "CUDA::";
    if (!word.starts_with(start) || has(word, "cudart")) continue;
    const std::string name = replace_all(word.substr(start.size()), "_static", "");
    libraries += escaped(name == "cuda_driver" ? "cuda" : name) + ".lib;";
  }
  Strings items;
  for (const std::string& source : sources) {
    items.push_back(fmt::format("<{} Include=\"{}\" />",
                                source.ends_with(".cu") ? "CudaCompile" : "ClCompile",
                                escaped(source)));
  }
  const std::string project(embedded_files().at("src/verify/programs/program.vcxproj"));
  return replace_all(replace_all(project, "<!-- libraries -->", libraries), "<!-- sources -->",
                     join(items, "\n    "));
}

std::string retargeted(std::string project, const ProjectTarget& target) {
  edit_between(project, "\\CUDA ", "\"", [&](const std::string& file) {
    return target.cuda.line().text() + file.substr(std::min(file.rfind('.'), file.size()));
  });
  std::string code;
  for (const std::string& architecture : target.architectures) {
    code += fmt::format("compute_{0},sm_{0};compute_{0},compute_{0};", architecture);
  }
  edit_between(project, "<CodeGeneration>", "<", [&](const std::string& /*listed*/) {
    return code.empty() ? "%(CodeGeneration)" : code;
  });
  return target.common_was.empty() ? project : replace_all(project, target.common_was, "../common");
}

std::optional<Version> choose_sdk(const std::string& project, const Toolchain& toolchain) {
  if (toolchain.sdks.empty()) return std::nullopt;
  for (const Version& sdk : toolchain.sdks) {
    if (has(project, "<WindowsTargetPlatformVersion>" + sdk.text() + "<")) return sdk;
  }
  return toolchain.sdks.front();
}

}  // namespace gpusetup
