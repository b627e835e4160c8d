#include "base/embedded.h"
#include "base/files.h"
#include "environment/folders.h"
#include "verify/checks.h"

namespace gpusetup {
namespace {

/// Returns the file's name.
std::string write_script(const std::string& name, const ScratchFolder& folder) {
  std::string file = name + ".py";
  write_file(folder.path() / file, embedded_files().at("src/verify/programs/" + file));
  return file;
}

void note_imports(const ScratchFolder& folder, CheckRunner& runner) {
  const Strings names = split(try_read_file(folder.path() / "imports.txt").value_or(""), "\n");
  runner.imports.insert(names.begin(), names.end());
}

/// A program exits with this if what it checks does not apply. Its last line says why.
constexpr int cannot_tell = 77;

bool could_not_tell(const platform::Outcome& outcome) {
  return outcome.end == platform::Outcome::End::exited && outcome.code == cannot_tell;
}

platform::Command gpu_command(const Strings& arguments, const ScratchFolder& folder,
                              const CheckRunner& runner) {
  platform::Command command = runner.command(arguments, folder.path(), library_time_limit);
  // TensorFlow and JAX would take all GPU memory, and TensorFlow skips a small card beside a large.
  command.environment.insert({{"TF_FORCE_GPU_ALLOW_GROWTH", "true"},
                              {"XLA_PYTHON_CLIENT_PREALLOCATE", "false"},
                              {"TF_MIN_GPU_MULTIPROCESSOR_COUNT", "1"}});
  return command;
}

/// Runs one of the programs that take a subject and `gpu`.
void add_script_on_gpu(const std::string& name, const fs::path& python, const std::string& script,
                       const std::string& subject, CheckRunner& runner) {
  const Check check{name, Stage::ran_on_gpu};
  if (!runner.host.has_gpu()) return runner.add(check.skipped(no_gpu));
  const ScratchFolder scratch(runner.scratch);
  write_script("imports", scratch);
  const platform::Outcome outcome = run_logged(gpu_command(
      {python.string(), write_script(script, scratch), subject, "gpu"}, scratch, runner));
  note_imports(scratch, runner);
  runner.add(could_not_tell(outcome) ? check.skipped(last_lines(outcome.output, 1), outcome)
                                     : judge_outcome(check, outcome));
}

}  // namespace

void check_framework(const FrameworkUse& use, CheckRunner& runner) {
  const ScratchFolder scratch(runner.scratch);
  write_script("sums", scratch);
  write_script("imports", scratch);

  runner.imports = {use.framework == "pytorch" ? "torch" : use.framework};
  const std::string script = write_script("check_" + use.framework, scratch);

  const char* mode = use.is_for_gpu && use.must_be_cuda_build ? "cuda-build" : "cpu";
  platform::Command on_cpu =
      runner.command({use.python.string(), script, mode, "0"}, scratch.path());
  on_cpu.environment["CUDA_VISIBLE_DEVICES"] = "-1";  // The GPU has a check of its own.
  runner.add(run_check({use.check + ".import"}, on_cpu));
  note_imports(scratch, runner);
  if (!use.is_for_gpu) return;

  runner.add_on_gpu(use.check + ".gpu", gpu_command({use.python.string(), script, "gpu",
                                                     std::to_string(runner.cuda_devices)},
                                                    scratch, runner));
  note_imports(scratch, runner);
  if (!use.can_compile) return;
  if (runner.checks.back().result == Result::failed) {
    return runner.add(
        Check{use.check + ".compile", Stage::ran_on_gpu}.skipped("it does not compute on the GPU"));
  }
  add_script_on_gpu(use.check + ".compile", use.python, "check_compile", use.framework, runner);
}

void check_python(const StackUnderTest& tested, CheckRunner& runner) {
  const Lock& lock = tested.lock;
  if (!lock[Part::python].is_wanted()) return;
  const fs::path python = StackFolders{tested.generation.root}.python().interpreter();
  const ScratchFolder scratch(runner.scratch);
  Strings arguments = {python.string(), write_script("check_python", scratch),
                       lock[Part::python].versions.at("python")};
  // On Windows, Python has a search for DLLs of its own.
  for (const std::string& item :
       lock.platform.os == Os::windows ? libraries_to_load(lock) : Strings()) {
    arguments.push_back(split(item, "=").front());
  }
  runner.add(run_check({"python"}, runner.command(arguments, scratch.path())));
}

void check_own_framework(const StackUnderTest& tested, const std::string& framework,
                         CheckRunner& runner) {
  const Lock& lock = tested.lock;
  const fs::path python = StackFolders{tested.generation.root}.python().interpreter();
  const std::string check = lock.frameworks.size() == 1 ? "framework" : framework;
  const auto version = Version::leading(value_of(lock[Part::wheels].versions, framework));
  const bool has_xla =
      version >= Version({2, 5}) && (lock.provides("ptxas") || lock.provides("nvcc"));
  check_framework({.python = python,
                   .framework = framework,
                   .check = check,
                   .is_for_gpu = lock.frameworks.at(framework),
                   .can_compile = framework != "tensorflow" || has_xla},
                  runner);
}

std::vector<const KnownPackage*> packages_to_import(const StackUnderTest& tested) {
  const Lock& lock = tested.lock;
  std::vector<const KnownPackage*> packages;
  for (const Artifact& wheel : lock[Part::wheels].artifacts) {
    const KnownPackage* known = tested.catalog.packages.find(wheel.name);
    if (known == nullptr || known->module.empty()) continue;
    const bool loads_libraries =
        !known->libraries.empty() && (lock.decisions || lock[Part::system_libraries].is_wanted());
    // Keras takes whichever framework is there, and cannot be imported with none.
    const bool lacks_framework =
        !known->part_of.empty() && !lock.frameworks.contains(known->part_of);
    // The resolver judges only the packages that have releases in the catalog.
    const bool is_gpu_package =
        lock[Part::wheels].versions.contains(wheel.name) ||
        (known->has_kernel && tested.catalog.packages.releases_of(wheel.name).empty());
    if ((is_gpu_package && !lacks_framework) || loads_libraries) {
      packages.push_back(known);
    }
  }
  return packages;
}

void check_kernel(const fs::path& python, const KnownPackage& package, CheckRunner& runner) {
  add_script_on_gpu("package." + package.name + ".gpu", python, "check_kernel", package.module,
                    runner);
}

void check_package(const StackUnderTest& tested, const KnownPackage& package, CheckRunner& runner) {
  const ScratchFolder scratch(runner.scratch);
  write_script("imports", scratch);
  const fs::path& root = tested.generation.root;
  const platform::Outcome outcome = run_logged(runner.command(
      {StackFolders{root}.python().interpreter().string(), write_script("check_package", scratch),
       package.module, runner.host.has_gpu() ? "gpu" : "no-gpu", root.string()},
      scratch.path()));
  note_imports(scratch, runner);
  const Check check{"package." + package.name + ".import"};
  if (could_not_tell(outcome)) {
    runner.add(check.skipped(std::string("it needs a driver, and ") + no_gpu, outcome));
  } else {
    runner.add(judge_outcome(check, outcome));
  }

  const Lock& lock = tested.lock;
  const std::string& framework = package.framework.empty() ? package.part_of : package.framework;
  const bool is_for_gpu = framework.empty()
                              ? lock.versions().contains("cuda") || package.name.ends_with("-gpu")
                              : value_of(lock.frameworks, framework);
  if (package.has_kernel && is_for_gpu && runner.checks.back().result != Result::failed) {
    check_kernel(StackFolders{root}.python().interpreter(), package, runner);
  }
}

}  // namespace gpusetup
