#include "resolve/search.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "base/collections.h"
#include "resolve/candidates.h"
#include "resolve/rules.h"
#include "resolve/tool_rules.h"

namespace gpusetup {
namespace {

/// Lower is better, field by field; the order of the candidates breaks ties.
struct Cost {
  int errors = 0;
  int changes = 0;  ///< Installed versions given up.
  int warnings = 0;

  Cost operator+(const Cost& other) const {
    return {errors + other.errors, changes + other.changes, warnings + other.warnings};
  }
  bool operator<(const Cost& other) const {
    return std::tie(errors, changes, warnings) <
           std::tie(other.errors, other.changes, other.warnings);
  }
};

struct Option {
  Stack stack;
  Cost cost;
};

void keep_better(std::optional<Option>& best, const Option& option) {
  if (!best || option.cost < best->cost) best = option;
}

/// The releases that pass `fits`. If none does, the first stands in, to explain why not.
template <typename Release, typename Fits>
std::vector<const Release*> fitting(const std::vector<const Release*>& releases, Fits fits) {
  std::vector<const Release*> found;
  for (const Release* release : releases) {
    if (fits(*release)) found.push_back(release);
  }
  if (found.empty() && !releases.empty()) found.push_back(releases.front());
  return found;
}

/// Every rule looks at two things, so the best Python can be found apart from the best CUDA, and
/// whatever several builds have in common is worked out once.
class Search {
 public:
  Search(const Recipe& recipe, const Machine& machine, const Catalog& catalog,
         Candidates candidates, const Preferences& preferences)
      : recipe_(recipe),
        machine_(machine),
        catalog_(catalog),
        preferences_(preferences),
        use_(cuda_use(recipe, preferences)),
        candidates_(std::move(candidates)) {}

  Resolution run() {
    const auto& builds = candidates_.builds;
    if (builds.empty()) return describe(complete({}).stack);

    // The framework's version comes first: an older one is no answer to a mere warning.
    std::optional<Option> best;
    for (const FrameworkBuild* build : builds) {
      const bool is_same_release = best && best->stack.framework->version == build->version;
      if (best && best->cost.errors == 0 && !is_same_release) break;
      const Option alone{.stack = {.framework = build}, .cost = cost_of(judge(*build, machine_))};
      if (best && !is_same_release && alone.cost.errors >= best->cost.errors) continue;
      const Option option = complete(alone);
      if (!best || is_same_release || option.cost.errors < best->cost.errors) {
        keep_better(best, option);
      }
    }
    return describe(best->stack);
  }

 private:
  [[nodiscard]] Cost cost_of(Findings findings) const {
    findings = with_allowances(std::move(findings), preferences_.allowed);
    return {.errors = count(findings, Severity::error),
            .warnings = count(findings, Severity::warning)};
  }

  [[nodiscard]] Cost change_cost(const std::string& component, const Version& version) const {
    const auto kept = Version::leading(value_of(preferences_.keep, component));
    return {.changes = kept && !VersionRange(*kept).admits(version) ? 1 : 0};
  }

  template <typename Release, typename... Context>
  Cost own_cost(const char* component, const Release& release, const Context&... context) {
    const auto [entry, is_new] = own_costs_.try_emplace(&release);
    if (is_new) {
      entry->second =
          cost_of(judge(release, context..., machine_)) + change_cost(component, release.version);
    }
    return entry->second;
  }

  [[nodiscard]] bool needs_cuda(const FrameworkBuild* build) const {
    return (build != nullptr && build->uses_gpu) || recipe_.asks_for_toolkit();
  }

  const std::vector<const CudaRelease*>& cuda_for(const FrameworkBuild* build) {
    std::string key;
    if (build != nullptr) key = build->cuda.text();
    if (build != nullptr && !build->brings_cuda && build->cuda_untested) {
      key += " or " + build->cuda_untested->text();
    }
    const auto [entry, is_new] = cuda_by_range_.try_emplace(key);
    if (is_new) {
      entry->second =
          fitting(candidates_.cuda, [&](const auto& cuda) { return !build || fit(*build, cuda); });
    }
    return entry->second;
  }

  const std::vector<const CudnnRelease*>& cudnn_for(const FrameworkBuild* build) {
    const auto [entry, is_new] =
        cudnn_by_range_.try_emplace(build != nullptr ? build->cudnn.text() : "");
    if (is_new) {
      const auto fits = [&](const CudnnRelease& cudnn) { return !build || fit(*build, cudnn); };
      entry->second = fitting(candidates_.cudnn, fits);
      // Of those that the framework refuses, one for the right CUDA makes the plainest example.
      if (!entry->second.empty() && !fits(*entry->second.front())) {
        entry->second = candidates_.cudnn;
      }
    }
    return entry->second;
  }

  Cost cudnn_cost(const Stack& stack, const CudnnRelease& cudnn) {
    Cost cost = own_cost("cudnn", cudnn) + cost_of(judge(cudnn, *stack.cuda));
    if (stack.framework != nullptr) cost = cost + cost_of(judge(*stack.framework, cudnn));
    return cost;
  }

  Option with_cudnn(Option option) {
    const Stack& stack = option.stack;
    // With the wrong CUDA, that no cuDNN fits either would add nothing.
    const bool framework_needs_it = stack.framework != nullptr && stack.framework->uses_gpu &&
                                    fit(*stack.framework, *stack.cuda);
    if (!recipe_.constraints.contains("cudnn") && !framework_needs_it) return option;
    const auto& releases = cudnn_for(stack.framework);
    auto& best = best_cudnn_[{&releases, stack.cuda}];
    if (!best) {
      for (const CudnnRelease* cudnn :
           fitting(releases, [&](auto& each) { return fit(each, *stack.cuda); })) {
        keep_better(best, {{.cudnn = cudnn}, cudnn_cost(stack, *cudnn)});
      }
    }
    if (best) {
      option = {{stack.framework, stack.cuda, best->stack.cudnn, stack.python},
                option.cost + best->cost};
    }
    return option;
  }

  [[nodiscard]] ProfilerChoice profilers_for(const CudaRelease& cuda) const {
    return choose_profilers(recipe_.profilers, cuda, machine_, catalog_,
                            contains(preferences_.allowed, "profiler"));
  }

  Option with_cuda(const Option& base) {
    const FrameworkBuild* build = base.stack.framework;
    if (!needs_cuda(build)) return base;
    std::optional<Option> best;
    for (const CudaRelease* cuda : cuda_for(build)) {
      Option option{base.stack, base.cost + own_cost("cuda", *cuda, use_)};
      if (best && !(option.cost < best->cost)) continue;
      option.stack.cuda = cuda;
      option.cost.warnings +=
          static_cast<int>(recipe_.profilers.size() - profilers_for(*cuda).usable.size());
      if (build != nullptr) option.cost = option.cost + cost_of(judge(*build, *cuda, machine_));
      keep_better(best, with_cudnn(option));
    }
    return best.value_or(Option{base.stack, base.cost + Cost{.errors = 1}});
  }

  [[nodiscard]] Option with_python(const Option& base) const {
    if (!recipe_.needs_python()) return base;
    const FrameworkBuild* build = base.stack.framework;
    std::optional<Option> best;
    const auto fits = [&](const PythonRelease& python) { return !build || fit(*build, python); };
    for (const PythonRelease* python : fitting(candidates_.pythons, fits)) {
      Option option{base.stack, base.cost + change_cost("python", python->version)};
      option.stack.python = python;
      if (build != nullptr) option.cost = option.cost + cost_of(judge(*build, *python));
      keep_better(best, option);
    }
    return best.value_or(base);
  }

  Option complete(const Option& base) { return with_cuda(with_python(base)); }

  Resolution describe(const Stack& stack) {
    Resolution resolution{
        .stack = stack,
        .findings = with_allowances(judge(stack, use_, machine_), preferences_.allowed)};
    if (stack.cuda == nullptr && needs_cuda(stack.framework)) {
      resolution.findings.push_back(
          {.code = "not-available",
           .summary = "no CUDA release that the recipe allows is to be had",
           .remedy = "allow other releases, or use another `--source`"});
    }
    if (const VersionRange named = recipe_.range("cuda");
        stack.cuda != nullptr && !stack.cuda->is_in(named)) {
      resolution.findings.push_back(
          {.code = "cuda-unused",
           .severity = Severity::warning,
           .summary = fmt::format("{} has no build for CUDA {}", display_name(recipe_.framework),
                                  named.text()),
           .cause = fmt::format("{} brings CUDA {} in its wheels, and runs on that",
                                title(*stack.framework), stack.cuda->version.line().text()),
           .remedy = "leave `cuda` out, or name that one"});
    }
    if (stack.cuda == nullptr) return resolution;
    const ProfilerChoice profilers = profilers_for(*stack.cuda);
    resolution.profilers = profilers.usable;
    append(resolution.findings, profilers.warnings);
    if (stack.cudnn == nullptr) return resolution;
    resolution.cudnn_choices = {stack.cudnn};
    for (const CudnnRelease* cudnn : cudnn_for(stack.framework)) {
      if (cudnn != stack.cudnn && fit(*cudnn, *stack.cuda) &&
          cudnn_cost(stack, *cudnn).errors == 0) {
        resolution.cudnn_choices.push_back(cudnn);
      }
    }
    return resolution;
  }

  const Recipe& recipe_;
  const Machine& machine_;
  const Catalog& catalog_;
  const Preferences& preferences_;
  CudaUse use_;
  Candidates candidates_;
  std::unordered_map<const void*, Cost> own_costs_;
  std::map<std::string, std::vector<const CudaRelease*>> cuda_by_range_;
  std::map<std::string, std::vector<const CudnnRelease*>> cudnn_by_range_;
  std::map<std::pair<const void*, const CudaRelease*>, std::optional<Option>> best_cudnn_;
};

}  // namespace

Findings with_allowances(Findings findings, const Strings& allowed) {
  for (Finding& finding : findings) {
    if (finding.severity == Severity::error && contains(allowed, finding.code)) {
      finding.severity = Severity::warning;
    }
  }
  return findings;
}

Resolution search(const Recipe& recipe, const Machine& machine, const Catalog& catalog,
                  const Preferences& preferences) {
  Candidates candidates = find_candidates(recipe, machine, catalog, preferences);
  if (!recipe.framework.empty() && candidates.builds.empty()) {
    return {.findings = {explain_no_build(recipe, machine, catalog)}};
  }
  return Search(recipe, machine, catalog, std::move(candidates), preferences).run();
}

}  // namespace gpusetup
