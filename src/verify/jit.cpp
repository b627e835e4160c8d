// The checks `jit.NAME`: whether the compilers that run while a program does know the target cards.
#include <fmt/core.h>

#include "base/embedded.h"
#include "base/files.h"
#include "packages/installed.h"
#include "packages/source_tree.h"
#include "verify/checks.h"

namespace gpusetup {
namespace {

struct Compiler {
  std::string name;
  std::string title;
  /// The command that compiles for a target such as "86"; none if it is not used for that card.
  std::function<Strings(const Version& capability)> command;
  bool is_needed = true;  ///< Otherwise the stack works without it, and a refusal only warns.
  std::string cure = "choose a newer CUDA";
};

std::string sm_of(const Version& capability) {
  return "sm_" + architecture_numbers({capability}).front();
}

Strings assemble(const fs::path& ptxas, const std::string& target) {
  return {ptxas.string(), "-arch=" + target, "-o", "square.cubin", "square.ptx"};
}

class CompilerSearch {
 public:
  CompilerSearch(const StackUnderTest& tested, const CheckRunner& runner)
      : lock_(tested.lock),
        runner_(runner),
        folders_{tested.generation.root},
        site_(site_packages(lock_, folders_.root)),
        packages_(tested.python_packages) {}

  std::vector<Compiler> run() {
    add_nvrtc();
    add_toolkit();
    add_triton();
    add_xla();
    return compilers_;
  }

 private:
  [[nodiscard]] std::optional<Version> version_of(const std::string& framework) const {
    if (!value_of(lock_.frameworks, framework)) return std::nullopt;
    return Version::leading(value_of(lock_[Part::wheels].versions, framework));
  }

  /// The one that a framework would load: its wheels' own, or else the toolkit's.
  [[nodiscard]] fs::path find_nvrtc() const {
    std::vector<fs::path> places;
    for (const fs::path& wheel : site_.empty() ? places : list_folder(site_ / "nvidia")) {
      append(places, {wheel / "lib", wheel / "bin"});
    }
    if (!site_.empty()) places.push_back(site_ / "torch/lib");
    append(places,
           {folders_.cuda() / "lib64", folders_.cuda() / "bin", folders_.cuda() / "bin/x64"});
    for (const fs::path& place : places) {
      for (const fs::path& file : list_folder(place)) {
        const std::string name = file.filename().string();
        if ((name.starts_with("libnvrtc") || name.starts_with("nvrtc64")) &&
            is_shared_library(name) && !has(name, "builtins") && !has(name, ".alt.")) {
          return file;
        }
      }
    }
    return {};
  }

  void add_nvrtc() {
    const fs::path library = find_nvrtc();
    if (library.empty()) return;
    const auto pytorch = version_of("pytorch");
    // TensorFlow and JAX bring it only for a few operations of cuDNN.
    const bool is_needed = pytorch || lock_.frameworks.empty();
    compilers_.push_back(
        {"nvrtc", "NVRTC",
         [=, this](const Version& card) {
           // Before CUDA 11.8, PyTorch asks for the PTX of an older target if it knows the card.
           const bool takes_ptx =
               pytorch >= (card < Version({8, 9}) ? Version({1, 7, 1}) : Version({1, 13})) &&
               !lock_.targets.empty() && lock_.targets.back() < Version({8, 9});
           const std::string target =
               takes_ptx && card > lock_.targets.back()
                   ? "compute_" + architecture_numbers({lock_.targets.back()}).front()
                   : sm_of(card);
           return runner_.inspection({"nvrtc", library.string(), target}).arguments;
         },
         is_needed});
  }

  void add_toolkit() {
    const fs::path ptxas = folders_.cuda() / "bin" / program_file("ptxas");
    // What gpusetup builds itself reaches a newer card through PTX.
    const bool is_needed =
        lock_.provides("nvcc") && !lock_.compiles_cuda && lock_.frameworks.empty();
    if (fs::exists(ptxas)) {
      compilers_.push_back({"ptxas", "the toolkit's ptxas",
                            [=](const Version& card) { return assemble(ptxas, sm_of(card)); },
                            is_needed});
    }
    // Elsewhere nvcc cannot start without Visual Studio or Xcode, and ptxas speaks for it.
    if (!lock_.provides("nvcc") || !lock_[Part::compiler].has_conda_packages()) return;
    compilers_.push_back(
        {"nvcc", "nvcc",
         [nvcc = folders_.nvcc()](const Version& card) {
           return Strings{nvcc.string(), "-cubin", "-arch=" + sm_of(card), "empty.cu"};
         },
         is_needed || packages_.contains("pycuda")});
  }

  /// Triton has copies of ptxas of its own, whatever the stack's CUDA.
  void add_triton() {
    fs::path usual;
    for (const char* folder : {"triton/third_party/cuda/bin", "triton/backends/nvidia/bin"}) {
      const fs::path file = site_ / folder / program_file("ptxas");
      if (!site_.empty() && fs::exists(file)) usual = file;
    }
    if (usual.empty()) return;
    const fs::path newer = usual.parent_path() / program_file("ptxas-blackwell");
    const auto command = [=, this](const Version& card) -> Strings {
      if (card < Version({7, 0})) return {};  // `torch.compile` refuses such a card by itself.
      const bool takes_newer = card >= Version({10, 0}) && fs::exists(newer);
      const std::string named = value_of(
          runner_.variables, takes_newer ? "TRITON_PTXAS_BLACKWELL_PATH" : "TRITON_PTXAS_PATH");
      const fs::path own = takes_newer ? newer : usual;
      // From Hopper on, Triton asks for the features of that one card.
      const bool is_exact = card >= Version({9, 0}) && has(usual.generic_string(), "/backends/");
      return assemble(named.empty() ? own : fs::path(named), sm_of(card) + (is_exact ? "a" : ""));
    };
    compilers_.push_back(
        {"triton", "Triton's ptxas", command, true,
         fmt::format("choose a newer PyTorch, or name a newer ptxas in `{}` under `env`",
                     fs::exists(newer) ? "TRITON_PTXAS_BLACKWELL_PATH" : "TRITON_PTXAS_PATH")});
  }

  void add_xla() {
    const std::string flags = value_of(runner_.variables, flags_variable);
    const std::string option = "--xla_gpu_cuda_data_dir=\"";
    const std::size_t at = flags.rfind(option);
    if (at == std::string::npos || (!version_of("jax") && !version_of("tensorflow"))) return;
    const std::string folder = flags.substr(at + option.size());
    const fs::path ptxas =
        fs::path(folder.substr(0, folder.find('"'))) / "bin" / program_file("ptxas");
    if (!fs::exists(ptxas)) return;
    // JAX compiles everything, and Keras has done so by default since TensorFlow 2.16.
    compilers_.push_back({"xla", "XLA's ptxas",
                          [=](const Version& card) { return assemble(ptxas, sm_of(card)); },
                          version_of("jax") || version_of("tensorflow") >= Version({2, 16})});
  }

  const Lock& lock_;
  const CheckRunner& runner_;
  StackFolders folders_;
  fs::path site_;
  const Versions& packages_;
  std::vector<Compiler> compilers_;
};

std::optional<Check> try_compiler(const Compiler& compiler, const StackUnderTest& tested,
                                  const CheckRunner& runner, const fs::path& folder) {
  const Check check{"jit." + compiler.name, Stage::built};
  Strings targets;
  for (const Gpu& gpu : tested.target.cards()) {
    const Version& card = gpu.capability.value();
    const Strings arguments = compiler.command(card);
    if (arguments.empty() || contains(targets, sm_of(card))) continue;
    platform::Command command = runner.command(arguments, folder);
    command.environment["TMPDIR"] = ".";
    const platform::Outcome outcome = run_logged(command);
    targets.push_back(sm_of(card));
    if (outcome.succeeded()) continue;

    const std::string refusal = fmt::format("{} cannot compile for {}", compiler.title,
                                            gpu.name.empty() ? sm_of(card) : gpu.title());
    const std::string said = last_lines(outcome.output + "\n" + outcome.errors, 3);
    const std::string cause = said.empty() ? describe_failure(outcome) : said;
    // A compiler that has failed for another reason needs another cure.
    const std::string cure =
        has(cause, "architecture") || has(cause, "gpu-name")
            ? (card < tested.lock.targets.front() ? "choose an older CUDA" : compiler.cure)
            : "correct what it names";
    if (compiler.is_needed && !contains(tested.target.allowed, jit_failed_code)) {
      Check failed = check.failed(fmt::format("{}: {}", refusal, cause));
      failed.remedy = fmt::format("{}; to go on with prebuilt kernels alone, pass `--allow {}`",
                                  cure, jit_failed_code);
      return failed;
    }
    Check skipped = check.skipped(refusal);
    skipped.warning = {jit_failed_code, Severity::warning, refusal, cause,
                       "if a program compiles kernels as it runs, " + cure};
    return skipped;
  }
  if (targets.empty()) return std::nullopt;
  return check.passed(
      fmt::format("{} accepts {} (compiled, not run)", compiler.title, join(targets)));
}

}  // namespace

void check_jit(const StackUnderTest& tested, CheckRunner& runner) {
  if (tested.target.cards().empty() || tested.lock.targets.empty()) return;
  const ScratchFolder scratch(runner.scratch);
  write_file(scratch.path() / "square.ptx", embedded_files().at("src/verify/programs/square.ptx"));
  write_file(scratch.path() / "empty.cu", "__global__ void kernel() {}\n");
  CompilerSearch search(tested, runner);
  for (const Compiler& compiler : search.run()) {
    if (const auto check = try_compiler(compiler, tested, runner, scratch.path())) {
      runner.add(*check);
    }
  }
}

}  // namespace gpusetup
