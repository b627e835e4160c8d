#include "builds/wheel_builder.h"

#include <fmt/core.h>

#include "archive/unpack.h"
#include "base/parallel.h"
#include "builds/jobs.h"
#include "builds/run_build.h"
#include "packages/gpu_code.h"
#include "recipe/requirement.h"
#include "store/outer_stacks.h"

namespace gpusetup {

Source unpack_source(const Artifact& package, const fs::path& parent, const Toolbox& tools) {
  const bool is_git = is_git_address(package.url);
  const GitAddress address = is_git ? GitAddress::parse(package.url) : GitAddress();
  // The hash in the folder's name tells later that this package is the recipe's, and not the
  // user's.
  const fs::path root = parent / package.digest.hex;
  if (!fs::exists(root)) {
    (void)unpack(tools.store.file_of(package), Layout::rooted, root, tools.progress);
    // The store's files are read-only, and builds write beside and over their sources.
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
      if (entry.is_symlink()) continue;
      fs::permissions(entry, fs::perms::owner_write, fs::perm_options::add);
    }
  }
  Source source("`" + std::string(trim(package.name + " " + package.version)) + "`",
                normalized_name(package.name),
                address.subdirectory.empty() ? root : root / address.subdirectory, tools.catalog);
  source.digest = package.digest.hex + address.subdirectory;
  source.is_editable = address.is_editable;
  // The archive has no `.git` for a build to read a version from.
  if (is_git) {
    source.variables["SETUPTOOLS_SCM_PRETEND_VERSION"] = "0+g" + address.revision.substr(0, 12);
  }
  return source;
}

Source source_in_folder(const LocalFolder& folder, const Catalog& catalog) {
  Source source("`" + folder.path + "`", "", folder.path, catalog);
  if (!source.name.empty()) source.title = fmt::format("`{}` in `{}`", source.name, folder.path);
  source.is_editable = folder.is_editable;
  return source;
}

WheelBuilder::WheelBuilder(Lock lock, StackTarget target, const Machine& host, Toolbox& tools)
    : lock_(std::move(lock)),
      target_(std::move(target)),
      host_(host),
      tools_(tools),
      wheels_(tools.home, tools.store) {
  lock_.architectures = targets_for(target_.machine, lock_.targets);
}

Variables WheelBuilder::settings() const {
  Variables variables = Uv::isolated(outside_stacks(tools_.fetcher.settings().environment));
  for (const auto& [name, value] : stack_environment(lock_, "").variables) variables.erase(name);
  for (const auto& [name, value] : lock_.env) variables[name] = value;
  return variables;
}

bool WheelBuilder::builds_for_older_glibc() const {
  const std::optional<Version>& wanted = target_.machine.glibc;
  return wanted && wanted < host_.glibc && lock_[Part::compiler].has_conda_packages();
}

std::optional<BuiltWheel> WheelBuilder::find(const Source& source) const {
  return wheels_.find(build_key(source, lock_, settings()), lock_,
                      builds_for_older_glibc() ? target_.machine.glibc : host_.glibc);
}

Variables WheelBuilder::variables_for(const Source& source, Variables variables) const {
  variables = Uv::isolated(variables);
  variables.insert(source.variables.begin(), source.variables.end());
  for (const auto& [name, value] : gpu_variables(source, lock_)) {
    // Of CMake's options the last one wins, so the user's own come after these.
    if (name == "CMAKE_ARGS") variables[name] = trim(value + " " + variables[name]);
    variables.emplace(name, value);
  }
  // For a library that the stack lacks, such as NCCL, CMake would take that of the machine's CUDA.
  if (builds_for_gpu(source, lock_) && lock_.platform.os == Os::linux) {
    variables["CMAKE_ARGS"] =
        trim(fmt::format("-DCMAKE_IGNORE_PATH={0}/include;{0}/lib;{0}/lib64 {1}", "/usr/local/cuda",
                         variables["CMAKE_ARGS"]));
  }
  const std::string jobs = std::to_string(parallel_jobs(
      find_computer(variables), processor_count(),
      source.rules != nullptr ? source.rules->gigabytes.value_or(usual_gigabytes_per_job)
                              : usual_gigabytes_per_job));
  const std::string& chosen = variables.emplace("MAX_JOBS", jobs).first->second;
  for (const char* name : {"CMAKE_BUILD_PARALLEL_LEVEL", "CUPY_NUM_BUILD_JOBS"}) {
    variables.emplace(name, chosen);
  }
  if (builds_for_older_glibc()) variables[portable_variable] = "1";
  // A later generation uses this wheel too. With the older kind of run path, the loader also
  // searches that of the Python which imports it, and so finds that generation's conda libraries.
  if (lock_.platform.os == Os::linux && !lock_.conda_packages().empty()) {
    variables["LDFLAGS"] = trim(variables["LDFLAGS"] + " -Wl,--disable-new-dtags");
  }
  return variables;
}

std::optional<BuiltWheel> WheelBuilder::build(const Source& source, const fs::path& root,
                                              const Variables& variables) const {
  const Variables own = variables_for(source, variables);
  tools_.progress.say(
      builds_for_gpu(source, lock_) && source.cuda != CudaBuild::possible
          ? fmt::format("building {} for compute capability {}, with up to {} at once",
                        source.title, join(extension_targets(lock_)),
                        counted(parse_number(own.at("MAX_JOBS")).value_or(1), "job"))
          : "building " + source.title);
  const ScratchFolder scratch(tools_.home.scratch());
  const std::string key = build_key(source, lock_, settings());
  const auto file = run_build(
      {source, lock_, StackFolders{root}.python().interpreter(), own, scratch.path()}, tools_);
  if (!file) return std::nullopt;
  BuiltWheel wheel{key, wheels_.take_in(*file)};
  if (!wheel.file.file_name.ends_with("-any.whl")) {
    wheel.glibc = builds_for_older_glibc() ? target_.machine.glibc : host_.glibc;
  }
  wheels_.add(wheel);
  if (source.digest.empty()) {  // The build may have written a file, such as its version, there.
    Source afterwards = source;
    afterwards.tree = SourceTree(source.folder);
    wheel.key = build_key(afterwards, lock_, settings());
    wheels_.add(wheel);
  }
  return wheel;
}

bool WheelBuilder::has_gpu_code(const BuiltWheel& wheel) const {
  const fs::recursive_directory_iterator files(tools_.store.tree_of(wheel.file));
  return std::ranges::any_of(files, [](const fs::directory_entry& file) {
    const std::string extension = file.path().extension().string();
    return extension == ".ptx" || extension == ".cubin" ||
           (extension != ".py" && file.is_regular_file() && !read_gpu_code(file).modules.empty());
  });
}

Findings WheelBuilder::judge_cpu_build(const Source& source) const {
  const bool should_have_kernels =
      source.rules != nullptr
          ? source.rules->has_kernels()
          : source.cuda >= CudaBuild::for_card || source.tree.has_kernels_for_build();
  if (!should_have_kernels) return {};
  Finding finding{.code = cpu_build_code,
                  .severity = Severity::warning,
                  .summary = source.title + " was built with no code for a GPU"};
  if (!builds_for_gpu(source, lock_)) {
    if (source.cuda == CudaBuild::possible || target_.machine.has_gpu() ||
        !lock_.has_gpu_framework()) {
      return {};  // The user has asked for that, or has been told that there is no nvcc.
    }
    finding.cause = "this machine has no NVIDIA GPU, and no other was named";
    finding.remedy = "to build it for a card, apply with `--machine FILE`";
    return {finding};
  }
  finding.cause = "it has CUDA sources, and left them out though it had nvcc and `FORCE_CUDA=1`";
  finding.remedy = "set the variable that its own documentation names under `env`";
  if (source.cuda == CudaBuild::possible || contains(target_.allowed, cpu_build_code)) {
    return {finding};
  }
  finding.severity = Severity::error;
  finding.remedy += fmt::format(", or take it as it is with `--allow {}`", cpu_build_code);
  fail(Exit::install, finding);
}

}  // namespace gpusetup
