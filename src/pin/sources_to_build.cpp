// The chosen packages that have no wheel on the index: their makers' own wheels, or else what their
// builds will need.
#include <fmt/core.h>

#include "base/files.h"
#include "base/url.h"
#include "draft/conda_tools.h"
#include "packages/gpu_code.h"
#include "packages/source_tree.h"
#include "pin/parts.h"
#include "recipe/requirement.h"

namespace gpusetup {
namespace {

SourceTree tree_of(const Artifact& package, Sources& sources) {
  const fs::path root = sources.unpack_source(package);
  return SourceTree(is_git_address(package.url) ? root / GitAddress::parse(package.url).subdirectory
                                                : root);
}

/// Empty if its makers have none for such a stack.
std::string makers_address(const Artifact& package, const StackRequest& request,
                           const Proposal& proposal) {
  const BuildRules* rules = request.catalog.packages.build_rules_of(package.name);
  const Stack& stack = proposal.resolution.stack;
  const Release* pytorch = stack.find("pytorch");
  const Machine& machine = request.machine;
  const Strings& from_source = request.recipe.declared.no_binary;
  if (rules == nullptr || pytorch == nullptr || pytorch->build == custom_build ||
      stack.cuda == nullptr || machine.platform() != Platform{Os::linux, Arch::x86_64} ||
      (machine.glibc && machine.glibc < rules->wheel_glibc) || is_git_address(package.url) ||
      contains(from_source, package.name) || contains(from_source, ":all:")) {
    return "";
  }
  std::string url = rules->wheel;
  const Version first_with_cxx11_abi({2, 7});
  for (const auto& [name, value] :
       Versions{{"{version}", package.version},
                {"{pytorch}", pytorch->version.line().text()},
                {"{cuda}", stack.cuda->version.first(1).text()},
                {"{python}", "cp" + replace_all(stack.python->version.text(), ".", "")},
                {"{abi}", pytorch->version >= first_with_cxx11_abi ? "TRUE" : "FALSE"}}) {
    url = replace_all(url, name, value);
  }
  return url;
}

bool has_code_for_cards(const fs::path& unpacked, const Machine& machine) {
  return std::ranges::all_of(machine.known_gpus(), [&](const Gpu& gpu) {
    const fs::recursive_directory_iterator files(unpacked);
    return !gpu.capability || std::ranges::any_of(files, [&](const fs::directory_entry& file) {
      return is_shared_library(file.path().filename().string()) && file.is_regular_file() &&
             fit_of(read_gpu_code(file), *gpu.capability, {}) == CodeFit::machine_code;
    });
  });
}

std::optional<Artifact> find_makers_wheel(const Artifact& package, const StackRequest& request,
                                          const Proposal& proposal, Sources& sources) {
  const std::string url = makers_address(package, request, proposal);
  if (url.empty()) return std::nullopt;
  Artifact wheel{package.name, package.version, url_file_name(url), url};
  for (const Artifact& earlier :
       request.installed ? (*request.installed)[Part::wheels].artifacts : std::vector<Artifact>()) {
    if (earlier.file_name == wheel.file_name) return earlier;
  }
  // With that source the user has said that only the usual places can be reached.
  if (request.source == conda_source || !sources.locate(wheel).ok()) return std::nullopt;
  wheel.digest = sources.download_unpinned(url);
  if (!has_code_for_cards(sources.unpack_source(wheel), request.machine)) return std::nullopt;
  return wheel;
}

}  // namespace

void take_makers_wheels(const StackRequest& request, Sources& sources, Proposal& proposal) {
  for (Artifact& package : proposal.lock.find(Part::wheels)->artifacts) {
    if (is_wheel(package)) continue;
    package = find_makers_wheel(package, request, proposal, sources).value_or(package);
  }
}

std::map<std::string, CudaSources> find_cuda_packages(const Lock& lock, const Catalog& catalog,
                                                      Sources& sources) {
  std::map<std::string, CudaSources> found;
  for (const Artifact& package : lock[Part::wheels].artifacts) {
    if (is_wheel(package)) continue;
    const CudaSources cuda = tree_of(package, sources).cuda_sources(package.name, catalog);
    if (cuda.build != CudaBuild::no) found[package.name] = cuda;
  }
  return found;
}

void pin_missing_compiler(const StackRequest& request, Sources& sources, Lock& lock) {
  if (!request.lacks_compiler || lock[Part::compiler].is_wanted()) return;
  const auto needs_compiler = [&](const Artifact& package) {
    // Triton compiles a launcher in C for each kernel.
    return is_wheel(package) ? package.name == "triton" && request.machine.has_gpu()
                             : tree_of(package, sources).is_native();
  };
  const auto is_native = [](const LocalFolder& folder) {
    return SourceTree(folder.path).is_native();
  };
  if (std::ranges::none_of(lock[Part::wheels].artifacts, needs_compiler) &&
      std::ranges::none_of(lock.folders, is_native)) {
    return;
  }
  Part compiler = draft_plain_compiler(lock.platform.arch);
  compiler.state = Part::State::pinned;
  pin_environment(request.machine, sources, compiler, "GCC, which the packages need");
  lock.add(compiler);
}

}  // namespace gpusetup
