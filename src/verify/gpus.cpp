#include <fmt/core.h>

#include "base/programs.h"
#include "verify/checks.h"

namespace gpusetup {
namespace {

Check count_gpus(CheckRunner& runner) {
  const Check check{"gpus", Stage::ran_on_gpu};
  if (!runner.host.has_gpu()) return check.skipped(no_gpu);
  const platform::Outcome outcome = run_logged(runner.inspection({"devices"}));
  if (!outcome.succeeded()) return check.failed(describe_failure(outcome), outcome);
  const Strings names = split(outcome.output, "\n");
  runner.cuda_devices = names.size();
  const std::size_t cards = runner.host.known_gpus().size();
  if (names.size() >= cards) return check.passed("CUDA sees " + join(names));

  const std::string fewer = fmt::format("CUDA sees {} of {}", names.size(), counted(cards, "GPU"));
  if (runner.variables.contains("CUDA_VISIBLE_DEVICES")) {
    return check.skipped(fewer + ": CUDA_VISIBLE_DEVICES hides the rest from every check");
  }
  if (has(outcome.output, " MIG ")) return check.skipped(fewer + ", as it does with MIG");
  return check.failed(fewer + ": " + join(names));
}

}  // namespace

void check_driver(CheckRunner& runner) {
  runner.add(count_gpus(runner));
  runner.add_on_gpu("ptx", runner.inspection({"ptx"}));
}

void compute_with(const CudaLibraries& libraries, const std::string& stack, CheckRunner& runner) {
  if (libraries.cudart.empty()) return;
  runner.add_on_gpu("runtime", runner.inspection({"runtime", stack, libraries.cudart}));
  for (const auto& [name, library] :
       {std::pair("cublas", libraries.cublas), std::pair("cudnn", libraries.cudnn)}) {
    if (library.empty()) continue;
    runner.add_on_gpu(
        name, runner.inspection({name, stack, libraries.cudart, library}, library_time_limit));
  }
}

}  // namespace gpusetup
