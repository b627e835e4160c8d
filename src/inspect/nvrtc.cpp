#include <fmt/core.h>

#include "base/files.h"
#include "inspect/inspections.h"

namespace gpusetup {

std::string compile_with_nvrtc(const fs::path& library, std::string target) {
  // NVRTC loads this by name, and in a wheel it lies where the loader does not look.
  for (const fs::path& file : list_folder(library.parent_path())) {
    const std::string name = file.filename().string();
    if (has(name, "nvrtc-builtins") && !has(name, ".alt.") && !name.ends_with(".a")) {
      (void)platform::Library(file.string());
    }
  }
  const Api nvrtc(library.string(), [](const Api& api, int status) -> std::string {
    return api.ask<const char*>("nvrtcGetErrorString", status);
  });
  int major = 0;
  int minor = 0;
  nvrtc.call("nvrtcVersion", &major, &minor);
  // Up to 11.0 it makes only PTX.
  if (std::pair(major, minor) < std::pair(11, 1)) target = replace_all(target, "sm_", "compute_");

  const char* source = "__global__ void square(int* numbers) { *numbers *= *numbers; }";
  const char* const* none = nullptr;
  Handle program = nvrtc.create("nvrtcCreateProgram", source, "square.cu", 0, none, none);
  const std::string option = "--gpu-architecture=" + target;
  const char* options = option.c_str();
  if (const int status = nvrtc.ask("nvrtcCompileProgram", program, 1, &options); status != 0) {
    std::size_t size = 0;
    nvrtc.call("nvrtcGetProgramLogSize", program, &size);
    std::string log(size, '\0');
    nvrtc.call("nvrtcGetProgramLog", program, log.data());
    log.resize(std::min(log.find('\0'), log.size()));
    if (log.empty()) nvrtc.require("nvrtcCompileProgram", status);
    throw Defect(fmt::format("version {}.{} says: {}", major, minor, trim(log)));
  }
  return fmt::format("NVRTC {}.{} compiled for {}", major, minor, target);
}

}  // namespace gpusetup
