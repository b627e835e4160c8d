#include "install/opencl.h"

#include <algorithm>

#include "base/files.h"

namespace gpusetup {
namespace {

void link_once(const fs::path& link, const fs::path& target) {
  fs::create_directories(link.parent_path());
  if (!fs::is_symlink(link)) fs::create_symlink(target, link);
}

}  // namespace

void finish_opencl(const StackFolders& folders, const Machine& host, const Computer& computer) {
  for (const char* path : {"include/CL", "lib/libOpenCL.so", "lib/libOpenCL.so.1"}) {
    const fs::path link = folders.opencl() / path;
    link_once(link, (folders.opencl_runtime() / path).lexically_relative(link.parent_path()));
  }
  // conda-forge's loader reads its own folder and those below it, so later drivers show up too.
  const fs::path own = folders.opencl_runtime() / "etc/OpenCL/vendors";
  const fs::path machines = computer.file("/etc/OpenCL/vendors");
  link_once(own / "machine", machines);

  // A container is given NVIDIA's library without this file. With two, each card is listed twice.
  const bool is_listed = std::ranges::any_of(try_list_folder(machines), [](const fs::path& file) {
    return has(try_read_file(file).value_or(""), "libnvidia-opencl");
  });
  if (is_listed || !host.has_gpu()) {
    fs::remove(own / "nvidia.icd");
  } else if (!fs::exists(own / "nvidia.icd")) {
    replace_file(own / "nvidia.icd", "libnvidia-opencl.so.1\n");
  }
}

}  // namespace gpusetup
