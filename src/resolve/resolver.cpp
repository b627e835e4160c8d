#include "resolve/resolver.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <tuple>
#include <unordered_map>

#include "base/collections.h"
#include "resolve/rules.h"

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

struct Candidate {
  Stack stack;
  Cost cost;
};

void keep_better(std::optional<Candidate>& best, const Candidate& candidate) {
  if (!best || candidate.cost < best->cost) best = candidate;
}

/// Reorders newest-first releases by how many distinct versions lie between each and `target`.
template <typename Release>
void order_by_distance(std::vector<const Release*>& releases, const Version& target) {
  std::unordered_map<const Release*, int> rank;
  int versions = 0;
  int newer_versions = 0;
  for (std::size_t index = 0; index < releases.size(); ++index) {
    if (index == 0 || releases[index]->version != releases[index - 1]->version) ++versions;
    if (releases[index]->version >= target.successor()) newer_versions = versions;
    rank[releases[index]] = versions;
  }
  std::ranges::stable_sort(releases, {}, [&](const Release* release) {
    if (VersionRange(target).admits(release->version)) return 0;
    const int position = rank[release];
    return position > newer_versions ? position - newer_versions : newer_versions - position + 1;
  });
}

class Search {
 public:
  Search(const Recipe& recipe, const Machine& machine, const Catalog& catalog,
         const Preferences& preferences)
      : recipe_(recipe), machine_(machine), preferences_(preferences) {
    const VersionRange cuda_range = recipe.range("cuda");
    cuda_ = candidates("cuda", catalog.cuda, [&](const CudaRelease& cuda) {
      return cuda.is_in(cuda_range) && !preferences.unavailable_cuda.contains(cuda.version);
    });
    cudnn_ = candidates("cudnn", catalog.cudnn, in_range<CudnnRelease>("cudnn"));
    pythons_ = candidates("python", catalog.pythons, in_range<PythonRelease>("python"));
    std::ranges::stable_partition(pythons_, &PythonRelease::settled);
    const Pin pin = value_of(recipe.pins, recipe.framework);
    builds_ = candidates(recipe.framework, catalog.frameworks, [&](const FrameworkBuild& build) {
      return build.framework == recipe.framework && pin.range.overlaps(build.releases) &&
             build.os == machine.package_os() &&
             (pin.build.empty() ? build.uses_gpu() == recipe.uses_gpu : build.build == pin.build);
    });
  }

  Resolution run() {
    if (recipe_.framework.empty()) return describe(complete(nullptr));
    if (builds_.empty()) return {.findings = {no_such_build()}};

    // The framework's version comes first: an older one is no answer to a mere warning.
    std::ranges::stable_partition(builds_, [&](auto* build) { return is_kept(*build); });
    std::optional<Candidate> best;
    for (auto first = builds_.begin(); first != builds_.end();) {
      const auto last = std::find_if(first, builds_.end(), [&](const FrameworkBuild* build) {
        return build->version != (*first)->version;
      });
      std::stable_partition(first, last, [](auto* build) { return build->is_default; });
      std::optional<Candidate> best_of_release;
      for (; first != last; ++first) keep_better(best_of_release, complete(*first));
      if (!best || best_of_release->cost.errors < best->cost.errors) best = best_of_release;
      if (best->cost.errors == 0) break;
    }
    return describe(*best);
  }

 private:
  template <typename Release>
  [[nodiscard]] std::function<bool(const Release&)> in_range(const std::string& component) const {
    return [range = recipe_.range(component)](const Release& release) {
      return range.admits(release.version);
    };
  }

  template <typename Release, typename Test>
  [[nodiscard]] std::vector<const Release*> candidates(const std::string& component,
                                                       const std::vector<Release>& releases,
                                                       Test is_wanted) const {
    std::vector<const Release*> wanted;
    for (const Release& release : releases) {
      if (is_wanted(release)) wanted.push_back(&release);
    }
    if (const auto near = preferences_.near.find(component); near != preferences_.near.end()) {
      order_by_distance(wanted, near->second);
    }
    return wanted;
  }

  [[nodiscard]] bool is_kept(const FrameworkBuild& build) const {
    const auto kept = Version::leading(value_of(preferences_.keep, build.framework));
    return kept && build.releases.admits(*kept);
  }

  [[nodiscard]] Cost change_cost(const std::string& component, const Version& version) const {
    const auto kept = Version::leading(value_of(preferences_.keep, component));
    return {.changes = kept && !VersionRange(*kept).admits(version) ? 1 : 0};
  }

  [[nodiscard]] Findings with_allowances(Findings findings) const {
    for (Finding& finding : findings) {
      if (finding.severity == Severity::error && contains(preferences_.allowed, finding.code)) {
        finding.severity = Severity::warning;
      }
    }
    return findings;
  }

  [[nodiscard]] Cost cost_of(Findings findings) const {
    findings = with_allowances(std::move(findings));
    return {.errors = count(findings, Severity::error),
            .warnings = count(findings, Severity::warning)};
  }

  [[nodiscard]] CudaUse cuda_use() const {
    return recipe_.asks_for_toolkit() ? CudaUse::compiling : CudaUse::libraries;
  }

  /// A release's cost on this machine is the same in every stack, so it is worked out once.
  template <typename Release, typename... Context>
  Cost own_cost(const std::string& component, const Release& release, const Context&... context) {
    const auto [entry, is_new] = own_costs_.try_emplace(&release);
    if (is_new) {
      entry->second =
          cost_of(judge(release, context..., machine_)) + change_cost(component, release.version);
    }
    return entry->second;
  }

  /// The candidates that go with `other`. If none does, the first stands in to explain why not.
  template <typename Release, typename Fits>
  static std::vector<const Release*> fitting(const std::vector<const Release*>& releases,
                                             Fits fits) {
    std::vector<const Release*> found;
    for (const Release* release : releases) {
      if (fits(*release)) found.push_back(release);
    }
    if (found.empty() && !releases.empty()) found.push_back(releases.front());
    return found;
  }

  [[nodiscard]] std::vector<const CudnnRelease*> cudnn_for(const FrameworkBuild* build) const {
    return fitting(cudnn_, [&](const auto& cudnn) { return !build || fit(*build, cudnn); });
  }

  [[nodiscard]] Cost cudnn_cost(const Stack& stack, const CudnnRelease& cudnn) {
    Cost cost = own_cost("cudnn", cudnn) + cost_of(judge(cudnn, *stack.cuda));
    if (stack.framework != nullptr) cost = cost + cost_of(judge(*stack.framework, cudnn));
    return cost;
  }

  Candidate with_cudnn(const Candidate& base, const std::vector<const CudnnRelease*>& releases) {
    std::optional<Candidate> best;
    const auto fits = [&](const CudnnRelease& cudnn) { return fit(cudnn, *base.stack.cuda); };
    for (const CudnnRelease* cudnn : fitting(releases, fits)) {
      Candidate candidate{base.stack, base.cost + cudnn_cost(base.stack, *cudnn)};
      candidate.stack.cudnn = cudnn;
      keep_better(best, candidate);
    }
    return best.value_or(base);
  }

  Candidate with_cuda(const Candidate& base) {
    const FrameworkBuild* build = base.stack.framework;
    const bool framework_uses_gpu = build != nullptr && build->uses_gpu();
    if (!framework_uses_gpu && !recipe_.asks_for_toolkit()) return base;
    const bool needs_cudnn = framework_uses_gpu || recipe_.pins.contains("cudnn");
    const auto cudnn = needs_cudnn ? cudnn_for(build) : std::vector<const CudnnRelease*>();

    std::optional<Candidate> best;
    const auto fits = [&](const CudaRelease& cuda) { return !build || fit(*build, cuda); };
    for (const CudaRelease* cuda : fitting(cuda_, fits)) {
      Candidate candidate{base.stack, base.cost + own_cost("cuda", *cuda, cuda_use())};
      candidate.stack.cuda = cuda;
      if (build != nullptr) candidate.cost = candidate.cost + cost_of(judge(*build, *cuda));
      if (!best || candidate.cost < best->cost) keep_better(best, with_cudnn(candidate, cudnn));
    }
    return best.value_or(Candidate{base.stack, base.cost + Cost{.errors = 1}});
  }

  [[nodiscard]] Candidate with_python(const Candidate& base) const {
    if (!recipe_.needs_python()) return base;
    const FrameworkBuild* build = base.stack.framework;
    std::optional<Candidate> best;
    const auto fits = [&](const PythonRelease& python) { return !build || fit(*build, python); };
    for (const PythonRelease* python : fitting(pythons_, fits)) {
      Candidate candidate{base.stack, base.cost + change_cost("python", python->version)};
      candidate.stack.python = python;
      if (build != nullptr) candidate.cost = candidate.cost + cost_of(judge(*build, *python));
      keep_better(best, candidate);
    }
    return best.value_or(base);
  }

  /// The best stack around one framework build, or around none.
  Candidate complete(const FrameworkBuild* build) {
    Candidate candidate{.stack = {.framework = build}};
    if (build != nullptr) candidate.cost = cost_of(judge(*build, machine_));
    return with_cuda(with_python(candidate));
  }

  [[nodiscard]] Finding no_such_build() const {
    const Pin& pin = recipe_.pins.at(recipe_.framework);
    const std::string device = recipe_.uses_gpu ? "GPU" : "CPU";
    return {.code = pin.build.empty() ? "os-unsupported" : "no-such-build",
            .summary = fmt::format("cannot install {} {}", display_name(recipe_.framework),
                                   pin.range.text()),
            .cause = fmt::format("it has no {} build for {}",
                                 pin.build.empty() ? device : pin.build, machine_.package_os()),
            .remedy = "choose another release, or `device: cpu`"};
  }

  void judge_driver_setting(Findings& findings) const {
    if (!machine_.has_gpu() || machine_.os == "macos") return;
    const std::string remedy =
        "install it with your system's own tools and apply again: this version of gpusetup "
        "installs no drivers";
    if (machine_.lacks_driver) {
      findings.push_back({.code = "driver-missing",
                          .summary = fmt::format("the {} has no working NVIDIA driver",
                                                 machine_.gpus->front().name),
                          .cause = "no CUDA program can reach a GPU without one",
                          .remedy = remedy});
    } else if (recipe_.driver && machine_.driver &&
               !recipe_.driver->range.admits(*machine_.driver)) {
      findings.push_back(
          {.code = "driver-differs",
           .summary = fmt::format("the recipe asks for driver {}", recipe_.driver->text()),
           .cause = "the machine has " + machine_.driver->text(),
           .remedy = remedy});
    }
  }

  Resolution describe(const Candidate& candidate) {
    const Stack& stack = candidate.stack;
    const FrameworkBuild* build = stack.framework;
    Findings findings;
    if (build != nullptr) {
      if (stack.cuda != nullptr) append(findings, judge(*build, *stack.cuda));
      if (stack.cudnn != nullptr) append(findings, judge(*build, *stack.cudnn));
      if (stack.python != nullptr) append(findings, judge(*build, *stack.python));
      append(findings, judge(*build, machine_));
    }
    if (stack.cuda != nullptr) {
      append(findings, judge(*stack.cuda, cuda_use(), machine_));
      judge_driver_setting(findings);
    } else if (recipe_.asks_for_toolkit() || (build != nullptr && build->uses_gpu())) {
      findings.push_back({.code = "not-available",
                          .summary = "no CUDA release that the recipe allows is to be had",
                          .remedy = "allow other releases, or use another `--source`"});
    }
    Resolution resolution{.stack = stack};
    if (stack.cuda != nullptr && stack.cudnn != nullptr) {
      append(findings, judge(*stack.cudnn, *stack.cuda));
      append(findings, judge(*stack.cudnn, machine_));
      resolution.cudnn_choices = {stack.cudnn};
      for (const CudnnRelease* cudnn : cudnn_for(build)) {
        if (fit(*cudnn, *stack.cuda) && cudnn_cost(stack, *cudnn).errors == 0) {
          add_once(resolution.cudnn_choices, cudnn);
        }
      }
    }
    resolution.findings = with_allowances(std::move(findings));
    return resolution;
  }

  const Recipe& recipe_;
  const Machine& machine_;
  const Preferences& preferences_;
  std::vector<const FrameworkBuild*> builds_;
  std::vector<const CudaRelease*> cuda_;
  std::vector<const CudnnRelease*> cudnn_;
  std::vector<const PythonRelease*> pythons_;
  std::unordered_map<const void*, Cost> own_costs_;
};

/// The catalog knows lines; a pin such as 2.0.4 is more exact than its line.
std::string most_exact(const Version& known, const VersionRange& pinned) {
  const auto& from = pinned.from();
  const bool is_exact = from && pinned.below() == from->successor() && from->size() >= known.size();
  return (is_exact ? *from : known).text();
}

}  // namespace

Resolution resolve(const Recipe& recipe, const Machine& machine, const Catalog& catalog,
                   const Preferences& preferences) {
  return Search(recipe, machine, catalog, preferences).run();
}

Versions versions_of(const Stack& stack, const Recipe& recipe) {
  Versions versions;
  const auto add = [&](const std::string& component, const Version& version) {
    versions[component] = most_exact(version, recipe.range(component));
  };
  if (stack.framework != nullptr) add(stack.framework->framework, stack.framework->version);
  if (stack.cuda != nullptr) {
    const Version& cuda = stack.cuda->version;
    versions["cuda"] = (stack.wheels_bring_cuda() ? cuda.line() : cuda).text();
  }
  if (stack.cudnn != nullptr) add("cudnn", stack.cudnn->version);
  if (stack.python != nullptr) add("python", stack.python->version);
  return versions;
}

std::optional<Version> lowest_driver(const Stack& stack, const std::string& os) {
  if (stack.cuda == nullptr) return std::nullopt;
  std::optional<Version> lowest = stack.cuda->compatible_driver.on(os);
  if (!lowest) lowest = stack.cuda->driver.on(os);
  return stack.cudnn == nullptr ? lowest : std::max(lowest, stack.cudnn->driver.on(os));
}

}  // namespace gpusetup
