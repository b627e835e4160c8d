#include "inspect/inspect.h"

#include "inspect/inspections.h"
#include "packages/gpu_code.h"

namespace gpusetup {
namespace {

std::string describe_code(const std::string& file, const Strings& capabilities) {
  const GpuCode code = read_gpu_code(file);
  Strings lines = {code.modules.empty() ? "no GPU code" : describe(code.targets())};
  for (const std::string& capability : capabilities) {
    const CodeFit fit = fit_of(code, Version::parse(capability).value_or(Version()), std::nullopt);
    const char* otherwise = fit == CodeFit::none ? "none" : "ptx";
    lines.emplace_back(fit == CodeFit::machine_code ? "machine-code" : otherwise);
  }
  return join(lines, "\n");
}

std::string dispatch(const Strings& arguments) {
  const auto is = [&](const char* name, std::size_t operands) {
    return arguments.size() == operands + 1 && arguments[0] == name;
  };
  if (is("driver", 0)) return start_driver();
  if (is("devices", 0)) return list_cuda_devices();
  if (is("ptx", 0)) return run_ptx();
  if (is("version", 1)) return library_version(arguments[1]);
  if (is("nvrtc", 2)) return compile_with_nvrtc(arguments[1], arguments[2]);
  if (arguments.size() > 1 && arguments[0] == "code") {
    return describe_code(arguments[1], {arguments.begin() + 2, arguments.end()});
  }
  const auto number = [&] { return parse_number(arguments[1]).value_or(0); };
  if (is("opencl-source", 2)) return run_opencl_source(number(), arguments[2]);
  if (is("opencl-binary", 2)) return run_opencl_binary(number(), arguments[2]);

  const std::string stack = arguments.size() < 2 || arguments[1] == "-" ? "" : arguments[1];
  if (is("opencl-devices", 1)) return list_opencl_devices(stack);
  if (arguments.size() > 2 && arguments[0] == "load") {
    return load_libraries(stack, {arguments.begin() + 2, arguments.end()});
  }
  std::string seen;
  try {
    if (is("runtime", 2)) seen = copy_through_gpus(arguments[2]);
    if (is("cublas", 3)) seen = multiply_matrices(arguments[2], arguments[3]);
    if (is("cudnn", 3)) seen = convolve(arguments[2], arguments[3]);
  } catch (const Defect&) {
    require_no_intruder(stack);  // The likelier cause.
    throw;
  }
  if (seen.empty()) throw Defect("this command is for gpusetup's own use");
  require_no_intruder(stack);
  return seen;
}

}  // namespace

Inspection inspect(const Strings& arguments) {
  try {
    return {true, dispatch(arguments)};
  } catch (const Defect& defect) {
    return {false, defect.what()};
  }
}

}  // namespace gpusetup
