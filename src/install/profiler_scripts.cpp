#include "install/profiler_scripts.h"

#include <fmt/core.h>

#include <tuple>

#include "base/collections.h"
#include "base/files.h"
#include "environment/shell.h"

namespace gpusetup {
namespace {

struct Script {
  const char* name;
  const char* profiler;
  const char* old_name;  ///< Before CUDA 11.
};

constexpr std::array<Script, 5> scripts = {{{"nsys", "nsys", "nsys"},
                                            {"nsys-ui", "nsys", "nsight-sys"},
                                            {"ncu", "ncu", "nv-nsight-cu-cli"},
                                            {"ncu-ui", "ncu", "nv-nsight-cu"},
                                            {"nvvp", "nvvp", "nvvp"}}};

/// Nsight Compute carries a lesser nsys, and each has programs for other machines further down.
fs::path find_profiler(const Script& script, const Lock& lock, const std::vector<fs::path>& files) {
  const auto rank = [](const fs::path& file) {
    return std::tuple(!has(lower(file.string()), "systems"),
                      std::distance(file.begin(), file.end()), file.extension() != ".exe");
  };
  const Strings extensions =
      lock.platform.os == Os::windows ? Strings{".exe", ".bat"} : Strings{""};
  fs::path best;
  for (const fs::path& file : files) {
    if ((file.stem() == script.name || file.stem() == script.old_name) &&
        contains(extensions, file.extension().string()) && file.parent_path().filename() != "bin" &&
        (best.empty() || rank(file) < rank(best))) {
      best = file;
    }
  }
  return best;
}

}  // namespace

std::map<std::string, std::string> profiler_scripts(const Lock& lock,
                                                    const std::vector<fs::path>& toolkit_files) {
  const bool on_windows = lock.platform.os == Os::windows;
  const StackFolders folders{{}, lock.platform.os};
  const auto word = [&](const fs::path& path) {
    return on_windows ? fmt::format(R"("%~dp0..\{}")", replace_all(folders.text(path), "%", "%%"))
                      : R"("${0%/*}"/../)" + shell_word(path.generic_string(), Shell::sh);
  };
  std::map<std::string, std::string> texts;
  for (const Script& script : scripts) {
    if (!lock.provides(script.profiler)) continue;
    const fs::path program = find_profiler(script, lock, toolkit_files);
    if (program.empty()) continue;
    std::string command = word(program);
    if (script.name == std::string_view("nvvp")) {
      if (!lock[Part::java].artifacts.empty()) {
        command += " -vm " +
                   word(folders.java().root / (on_windows ? "Library/bin/javaw.exe" : "bin/java"));
      }
      // Eclipse would keep its state among the toolkit's files.
      command += " -configuration @user.home/.eclipse/nvvp-" +
                 Version::leading(value_of(lock[Part::toolkit].versions, "cuda"))
                     .value_or(Version())
                     .text();
    }
    const std::string path = (folders.profilers() / script.name).generic_string();
    if (on_windows) {
      texts[path + ".cmd"] = fmt::format("@{} %*\r\n", command);
    } else {
      texts[path] = fmt::format("#!/bin/sh\nexec {} \"$@\"\n", command);
    }
  }
  return texts;
}

}  // namespace gpusetup
