#include "draft/builds.h"

#include <fmt/core.h>

#include "base/collections.h"
#include "draft/toolkit.h"

namespace gpusetup {
namespace {

constexpr const char* no_nvcc = "no-nvcc";

bool has_no_nvcc(const CudaRelease& cuda, const std::string& source) {
  return source == conda_source && cuda.version.part(0) < first_split_conda_cuda;
}

/// Until the wheels are chosen, they are taken to be NVIDIA's usual set.
bool is_in_wheels(const std::string& name, const StackRequest& request, const Stack& stack) {
  if (const auto& known = request.recipe.decided.in_wheels) return contains(*known, name);
  return stack.wheels_share_libraries() && !request.catalog.component(name)->wheel.empty();
}

Finding lack_of_nvcc(const std::string& title, const Stack& stack) {
  const std::string cuda = "CUDA " + stack.cuda->version.line().text();
  return {.code = no_nvcc,
          .summary = fmt::format("{} compiles CUDA, and there is no nvcc of {}", title, cuda),
          .cause = fmt::format(
              "{}conda-forge has nvcc only from CUDA {}",
              stack.frameworks.empty()
                  ? ""
                  : fmt::format("{} needs that one, and ", gpusetup::title(stack.frameworks)),
              first_split_conda_cuda),
          .remedy = fmt::format("use `--source nvidia` where NVIDIA's server can be reached, or "
                                "versions for CUDA {} or newer. To go on without GPU code, pass "
                                "`--allow {}`",
                                first_split_conda_cuda, no_nvcc)};
}

}  // namespace

Strings components_for_builds(const StackRequest& request, const Stack& stack,
                              const std::string& source) {
  Strings components;
  if (stack.cuda == nullptr || has_no_nvcc(*stack.cuda, source)) return components;
  for (const auto& [title, sources] : request.recipe.cuda_to_compile(request.machine.has_gpu())) {
    append(components, sources.components);
    components.emplace_back("nvcc");
    // PyTorch's own headers include those of these three.
    if (stack.find("pytorch") != nullptr) append(components, {"cublas", "cusparse", "cusolver"});
  }
  std::erase_if(components, [&](const std::string& name) {
    return request.catalog.component(name) == nullptr || is_in_wheels(name, request, stack);
  });
  return components;
}

Findings judge_builds(const StackRequest& request, const Stack& stack, const Lock& lock,
                      const std::string& source) {
  Findings findings;
  if (stack.cuda == nullptr || !has_no_nvcc(*stack.cuda, source) || lock.provides("nvcc")) {
    return findings;
  }
  const bool has_card = request.machine.has_gpu();
  for (const auto& [title, sources] : request.recipe.cuda_to_compile(has_card)) {
    const Finding lack = lack_of_nvcc(title, stack);
    const bool is_needed = sources.build != CudaBuild::possible && (has_card || !sources.may_fail);
    if (is_needed && !contains(request.allowed, no_nvcc)) fail(Exit::no_stack, lack);
    findings.push_back(as_warning(lack));
    findings.back().remedy = "the rest works; to compile it, use `--source nvidia` or a newer CUDA";
  }
  return findings;
}

void leave_cuda_sources_out(Recipe& recipe) {
  recipe.decided.predates_builds = true;
  for (const auto& [title, sources] : std::exchange(recipe.own_cuda, {})) {
    recipe.declared.notes.push_back(
        {.code = no_nvcc,
         .severity = Severity::warning,
         .summary = fmt::format("{} has CUDA sources, which the stack was not chosen for", title),
         .remedy = "the stack is left as it is; `--upgrade` chooses afresh"});
  }
}

}  // namespace gpusetup
