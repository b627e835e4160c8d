// What gpusetup does as its own child process, inside a stack, where a crash or a hang in a library
// harms nothing. Every library is loaded at run time: the binary links none of them.
#pragma once

#include <string>

#include "base/text.h"

namespace gpusetup {

/// The hidden first argument that selects `inspect`.
constexpr const char* inspect_command = "__inspect";

struct Inspection {
  bool passed = false;
  std::string detail;
};

/// STACK is the folder that the toolkit's libraries must come from, or `-` for anywhere.
///
/// load STACK LIBRARY[=VERSION]...  Where each came from, and its version.
/// version LIBRARY                  The version that it reports.
/// code FILE [CAPABILITY]...        The targets of a file's GPU code; then what each card gets.
/// nvrtc LIBRARY TARGET             A kernel compiled for a target such as sm_86.
/// driver                           The result of cuInit; then the library that gave it.
/// devices                          The name of each GPU that CUDA sees, one to a line.
/// ptx                              A kernel's answers, through the driver alone.
/// runtime STACK CUDART             A copy to each GPU and back, with its speed.
/// cublas STACK CUDART CUBLAS       A matrix product on each GPU.
/// cudnn STACK CUDART CUDNN         A convolution on each GPU.
/// opencl-devices STACK             `cpu`, `gpu` or `other`, a tab and a title, one to a line.
/// opencl-source NUMBER FILE        A kernel on that device, whose binary is written to FILE.
/// opencl-binary NUMBER FILE        The same kernel from that binary.
[[nodiscard]] Inspection inspect(const Strings& arguments);

}  // namespace gpusetup
