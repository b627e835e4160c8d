// Chooses a stack's Python together with the conda packages that its recipe names.
#include <fmt/core.h>

#include "base/package_name.h"
#include "base/secrets.h"
#include "pin/parts.h"
#include "pin/wheel_query.h"
#include "recipe/requirement.h"

namespace gpusetup {
namespace {

/// Channels that have the public packages which PyPI has too. Any other may be a private one, whose
/// names a stranger can take on PyPI.
const Strings general_channels = {"conda-forge", "defaults", "nodefaults", "anaconda",
                                  "main",        "pytorch",  "nvidia"};

struct CondaSpec {
  Requirement requirement;
  std::string text;  ///< As micromamba gets it.
  std::string written;
  std::string place;
  bool is_dated = false;  ///< Its versions are gpusetup's, from the project's time.

  void set_versions(const std::string& specifier) {
    requirement.specifier = specifier;
    requirement.build.clear();
    text = requirement.for_conda();
  }
};

/// The requests at the top of micromamba's tree of problems, the one that it blames first.
Strings blamed_packages(const std::string& conflict) {
  Strings names;
  for (const std::string& line : split(conflict, "\n")) {
    const Strings words = split(line, " ");
    if (words.size() < 2 || (words[0] != "├─" && words[0] != "└─")) continue;
    const std::string name = normalized_name(words[1].substr(0, words[1].find_first_of("=<>[")));
    names.insert(
        has(line, "does not exist") || has(line, "not installable") ? names.begin() : names.end(),
        name);
  }
  return names;
}

class CondaPackages {
 public:
  CondaPackages(const StackRequest& request, const Proposal& proposal, Sources& sources,
                Strings base, Part& python)
      : request_(request),
        recipe_(request.recipe),
        proposal_(proposal),
        sources_(sources),
        base_(std::move(base)),
        python_(python) {
    for (const std::string& text : recipe_.solver.conda) {
      const auto written =
          std::ranges::find_if(recipe_.declared.conda, [&](const std::string& line) {
            return Requirement::of_conda(line).value_or(Requirement()).name == package_of(text);
          });
      specs_.push_back({Requirement::of_conda(text).value_or(Requirement()), text,
                        written == recipe_.declared.conda.end() ? text : *written,
                        recipe_.place_of(text)});
    }
    if (const CudaRelease* cuda = proposal.resolution.stack.cuda) {
      query_.cuda = cuda->version.line();
    }
  }

  Solution run() {
    for (;;) {
      query_.specs = base_;
      for (const CondaSpec& spec : specs_) query_.specs.push_back(spec.text);
      Solution solution = sources_.solve_conda(query_, request_.machine);
      if (!solution.conflict.empty()) {
        if (!give_way(solution.conflict)) return solution;
      } else if (!leave_frameworks_to_pip(solution) && !match_cuda(solution) &&
                 !apply_date(solution)) {
        return solution;
      }
    }
  }

 private:
  using Spec = std::vector<CondaSpec>::iterator;

  void tell(const CondaSpec& spec, const std::string& what, const std::string& cause,
            Severity severity) {
    Finding finding = not_honoured(spec.place, fmt::format("`{}` {}", spec.written, what), cause);
    finding.severity = severity;
    python_.notes.push_back(finding);
  }

  [[nodiscard]] Requirement for_pypi(const CondaSpec& spec) const {
    const Spelling spelling = request_.catalog.packages.spelling_of(spec.requirement.name, "conda");
    Requirement requirement{.name = spec.requirement.name, .specifier = spec.requirement.specifier};
    if (spelling.meaning != "same") return requirement;
    // Such a package may have a fourth number on PyPI, as OpenCV does.
    requirement.name = spelling.name;
    if (requirement.is_pin()) requirement.specifier = requirement.range().bounds();
    return requirement;
  }

  /// Empty if PyPI has no such release. `as_of` does not hide the releases that a spec pins.
  std::string version_on_pypi(const Requirement& requirement, std::optional<Date> as_of) {
    const Stack& stack = proposal_.resolution.stack;
    WheelQuery query = query_of_recipe(request_, stack, stack.python->version);
    query.package_indexes.clear();
    query.requirements = {requirement.for_pip()};
    query.alone = true;
    set_date(as_of, query);
    const Solution solution = sources_.solve_wheels(query, request_.machine);
    return solution.packages.empty() ? "" : solution.packages.front().version;
  }

  bool move_to_pip(Spec spec, const std::string& why) {
    Requirement requirement = for_pypi(*spec);
    if (spec->is_dated) requirement.specifier.clear();
    if (version_on_pypi(requirement, std::nullopt).empty()) return false;
    if (!spec->written.empty()) tell(*spec, "comes from the Python index", why, Severity::note);
    python_.from_pip.push_back(requirement.for_pip());
    specs_.erase(spec);
    return true;
  }

  [[nodiscard]] Strings other_channels() const {
    Strings channels = recipe_.declared.channels;
    std::erase_if(channels, [](const std::string& name) {
      return name == "nodefaults" || name == conda_source ||
             name.ends_with(std::string("/") + conda_source);
    });
    return channels;
  }

  bool add_channels() {
    if (!query_.channels.empty() || request_.source == conda_source) return false;
    query_.channels = other_channels();
    return !query_.channels.empty();
  }

  /// Changes the one request that stands in the way, as little as it can.
  bool give_way(const std::string& conflict) {
    for (const std::string& name : blamed_packages(conflict)) {
      if (name == "cuda-version" && std::erase(base_, cuda_spec()) > 0) return true;
      const auto spec = std::ranges::find_if(
          specs_, [&](const CondaSpec& each) { return each.requirement.name == name; });
      if (spec != specs_.end() && (recipe_.is_in_project(spec->place) || spec->is_dated)) {
        return relax(spec, conflict);
      }
    }
    return false;
  }

  static constexpr const char* no_such_release =
      "conda-forge has no such release that suits the rest";

  /// From a pin to its minor version, and from that to any version.
  void widen(Spec spec) {
    const Requirement asked = spec->requirement;
    const auto from = asked.range().from();
    const std::string line = from && asked.is_pin() ? "==" + from->line().text() + ".*" : "";
    spec->set_versions(asked.specifier == line ? "" : line);
    std::erase_if(python_.notes,
                  [&](const Finding& old) { return old.summary.starts_with(spec->place + ": "); });
    if (!spec->is_dated) {
      tell(*spec, fmt::format("is installed as `{}`", spec->text), no_such_release,
           Severity::warning);
    }
  }

  bool relax(Spec spec, const std::string& conflict) {
    const Requirement asked = spec->requirement;
    const std::string meaning = request_.catalog.packages.spelling_of(asked.name, "conda").meaning;

    if (meaning == "system" || (spec->written.empty() && asked.specifier.empty())) {
      if (meaning == "system") tell(*spec, "is left out", no_such_release, Severity::note);
      specs_.erase(spec);
      return true;
    }
    const Solution alone = sources_.solve_conda({{asked.conda_name}}, request_.machine);
    const bool is_unknown =
        has(alone.conflict, "does not exist") && !has(alone.conflict, "require");
    const Strings others = other_channels();
    // conda-forge has mere placeholders for some, such as RAPIDS.
    const bool is_elsewhere = is_unknown || meaning == "family";
    if (is_elsewhere && add_channels()) return true;
    const bool is_public = std::ranges::all_of(
        others, [](const std::string& name) { return contains(general_channels, name); });
    const Artifact* known = alone.find(asked.conda_name);
    const bool is_python = known != nullptr ? !brought_by_conda({*known}, request_.catalog).empty()
                                            : !is_unknown || is_public;
    if (is_python && meaning != "family" &&
        move_to_pip(spec, spec->is_dated ? "conda-forge has no release of the project's time"
                                         : no_such_release)) {
      return true;
    }
    if (!spec->is_dated && !is_public && add_channels()) return true;
    if (!is_elsewhere && !(asked.specifier.empty() && asked.build.empty())) {
      widen(spec);
      return true;
    }
    return leave_out(
        spec,
        is_elsewhere && !others.empty() && query_.channels.empty()
            ? fmt::format("conda-forge does not have it, and `--source conda-forge` rules out {}",
                          without_credentials(join_with_and(others)))
            : conflict);
  }

  /// An export has many packages that nobody asked for, so there this is only a warning.
  bool leave_out(Spec spec, const std::string& cause) {
    const char* code = "package-missing";
    if (!recipe_.declared.is_export && !contains(request_.allowed, code)) {
      fail(Exit::no_stack, {.code = code,
                            .summary = fmt::format("{}: cannot install the conda package `{}`",
                                                   spec->place, spec->written),
                            .cause = cause,
                            .remedy = fmt::format("to go on without it, pass `--allow {}`", code)});
    }
    tell(*spec, "is left out", cause, Severity::warning);
    specs_.erase(spec);
    return true;
  }

  [[nodiscard]] bool needs_framework(const std::string& package, const Solution& solution,
                                     std::set<std::string>& seen) const {
    if (!seen.insert(package).second) return false;
    const std::string meaning =
        request_.catalog.packages.spelling_of(normalized_name(package), "conda").meaning;
    return contains(framework_names(), meaning) ||
           std::ranges::any_of(
               value_of(solution.dependencies, package),
               [&](const std::string& other) { return needs_framework(other, solution, seen); });
  }

  /// conda would bring a second copy of the framework, of a build that nothing has judged.
  bool leave_frameworks_to_pip(const Solution& solution) {
    const auto spec = std::ranges::find_if(specs_, [&](const CondaSpec& each) {
      std::set<std::string> seen;
      return needs_framework(each.requirement.conda_name, solution, seen);
    });
    if (spec == specs_.end()) return false;
    const char* why = "conda's package needs conda's own build of a framework";
    return move_to_pip(spec, why) ||
           leave_out(spec, std::string(why) + ", and the Python index has no such release");
  }

  [[nodiscard]] std::string cuda_spec() const {
    return query_.cuda ? "cuda-version=" + query_.cuda->text() : "";
  }

  /// The virtual package only sets an upper limit on the major version.
  bool match_cuda(const Solution& solution) {
    const Artifact* chosen = solution.find("cuda-version");
    if (chosen == nullptr || !query_.cuda || chosen->version == query_.cuda->text() ||
        std::exchange(has_matched_cuda_, true)) {
      return false;
    }
    base_.push_back(cuda_spec());
    return true;
  }

  /// micromamba knows no dates, so each open package is limited to the release that PyPI had then.
  bool apply_date(const Solution& solution) {
    const std::optional<Date>& date = proposal_.decided.date;
    if (!date || std::exchange(has_applied_date_, true)) return false;
    const auto is_numpy = [](const CondaSpec& spec) { return spec.requirement.name == "numpy"; };
    if (solution.find("numpy") != nullptr && std::ranges::none_of(specs_, is_numpy)) {
      specs_.push_back({Requirement::of_conda("numpy").value_or(Requirement()), "numpy"});
    }
    bool has_changed = false;
    for (CondaSpec& spec : specs_) {
      const Artifact* chosen = solution.find(spec.requirement.conda_name);
      if (chosen == nullptr || spec.requirement.is_pin() ||
          brought_by_conda({*chosen}, request_.catalog).empty()) {
        continue;
      }
      const auto then = Version::leading(version_on_pypi(for_pypi(spec), date));
      if (!then || Version::leading(chosen->version) <= then) continue;
      // A much older release would be as wrong as a newer one.
      spec.set_versions(
          fmt::format(">={},<={}", then->first(then->part(0) == 0 || is_numpy(spec) ? 2 : 1).text(),
                      then->text()));
      spec.is_dated = has_changed = true;
    }
    return has_changed;
  }

  const StackRequest& request_;
  const Recipe& recipe_;
  const Proposal& proposal_;
  Sources& sources_;
  Strings base_;
  Part& python_;
  std::vector<CondaSpec> specs_;
  CondaQuery query_;
  bool has_matched_cuda_ = false;
  bool has_applied_date_ = false;
};

}  // namespace

Solution solve_conda_packages(const StackRequest& request, const Proposal& proposal,
                              Sources& sources, const Strings& base, Part& python) {
  return CondaPackages(request, proposal, sources, base, python).run();
}

}  // namespace gpusetup
