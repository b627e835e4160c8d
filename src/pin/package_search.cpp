// The resolver knows only the catalog. What the index then shows, such as a framework that a
// package requires or a pin with no wheel for that Python, becomes a constraint, and it resolves
// again.
#include <fmt/core.h>

#include "base/package_name.h"
#include "draft/arrivals.h"
#include "draft/builds.h"
#include "draft/earlier_stack.h"
#include "draft/port.h"
#include "pin/choose_python.h"
#include "pin/parts.h"
#include "pin/pin.h"
#include "pin/wheel_query.h"
#include "recipe/requirement.h"

namespace gpusetup {
namespace {

/// Whether the release that a solver took, when it was free to, is one that the stack has room for.
bool fits_stack(const std::string& key, const Version& version, const Resolution& resolution) {
  const auto admits = [&](const Release* row) { return row->versions.admits(version); };
  if (const Release* framework = resolution.stack.find(key)) return admits(framework);
  const Releases choices = value_of(resolution.choices, key);
  return choices.empty() || std::ranges::any_of(choices, admits);
}

class PackageSearch {
 public:
  PackageSearch(StackRequest& request, Sources& sources, Progress& progress)
      : request_(request),
        recipe_(request.recipe),
        sources_(sources),
        progress_(progress),
        probe_(request, sources) {}

  Proposal run(Proposal proposal) {
    if (needs_dating(recipe_)) proposal = with_dated_pins(proposal);
    constexpr int most_attempts = 3;
    const Version own = proposal.resolution.stack.python->version;
    const Recipe before = recipe_;
    const std::vector<Version> pythons = pythons_to_try(own);
    const auto take = [&](const Version& python) {
      recipe_ = python == own ? before : with_python(before, python);
    };
    int attempts = 0;
    for (const Version& python : pythons) {
      recipe_ = before;
      if (pythons.size() == 1 || attempts == most_attempts) break;
      if (attempts > 0 && !probe_.has_files_for(python)) continue;
      take(python);
      try {
        return settle();
      } catch (const PackageConflict&) {
        ++attempts;
      }
    }
    // Another Python is better than a build from source, so gpusetup's own limits are the last to
    // go.
    may_be_lenient_ = true;
    take(pythons.front());
    return settle();
  }

 private:
  Proposal with_dated_pins(const Proposal& proposal) {
    if (recipe_.decided.is_ported) return proposal;  // Its pins are no longer the project's.
    progress_.say("looking up the dates of the project's pins");
    const auto lines =
        probe_.date_lines(probe_.possible_pythons(proposal.resolution.stack.python->version));
    choose_date(recipe_, request_.history, lines.value_or(std::vector<DatedLine>()),
                request_.catalog, today());
    if (!lines && recipe_.decided.date) {
      recipe_.decided.date.reset();
      recipe_.decided.notes.push_back(
          {.code = "as-of",
           .severity = Severity::warning,
           .summary = "unpinned packages are the newest, and not those of the project's time",
           .cause = "your Python index does not say when its files were published"});
    }
    return propose(request_);
  }

  std::vector<Version> pythons_to_try(const Version& own) {
    std::vector<Version> possible = probe_.possible_pythons(own);
    // An installed Python stays while it can.
    const bool is_installed = is_installed_python(own, request_);
    if (possible.size() == 1 || (is_installed && !recipe_.is_project)) return possible;
    std::vector<Version> pythons = probe_.best_pythons(possible);
    for (const Version& python : possible) add_once(pythons, python);
    return pythons;
  }

  Proposal settle() {
    narrowed_.clear();
    moved_.clear();
    recipe_.decided.cuda_packages.clear();
    recipe_.decided.in_wheels.reset();
    for (;;) {
      Proposal proposal = propose(request_);
      try {
        pin_parts(request_, proposal, sources_, progress_);
      } catch (const PackageConflict& conflict) {
        if (!react_to(conflict, proposal)) throw;
        continue;
      }
      const std::vector<Artifact>& packages = proposal.lock[Part::wheels].artifacts;
      if (!add_arrivals(packages, request_.machine, request_.catalog, recipe_).empty()) continue;
      if (needs_other_toolkit(proposal)) continue;
      if (!recipe_.decided.is_ported) return proposal;
      if (!refuse_source_builds(proposal)) return with_fewest_moves(proposal);
    }
  }

  /// Only the chosen packages show what will be compiled, and which libraries the wheels hold.
  bool needs_other_toolkit(Proposal& proposal) {
    const auto needs = [&] {
      return std::pair(recipe_.cuda_to_compile(request_.machine.has_gpu()).size(),
                       components_for_builds(request_, proposal.resolution.stack, nvidia_source));
    };
    const auto before = needs();
    Decisions& decided = recipe_.decided;
    // Nothing is taken back, so that this cannot go round in circles.
    decided.cuda_packages.merge(find_cuda_packages(proposal.lock, request_.catalog, sources_));
    if (!decided.in_wheels || before.first == 0) {
      decided.in_wheels = proposal.lock[Part::wheels].provides;
    }
    proposal.lock.decisions = decisions_to_keep(recipe_);
    return needs() != before;
  }

  bool react_to(const PackageConflict& conflict, const Proposal& proposal) {
    if (proposal.lock[Part::python].is_open()) return loosen_python(conflict);
    if (recipe_.decided.is_ported && move_blamed_pin(conflict.findings().front().cause)) {
      return true;
    }
    const bool was_lenient = std::exchange(recipe_.solver.is_lenient, false);
    if (narrow_to_what_packages_need(proposal, /*may_raise=*/was_lenient)) return true;
    recipe_.solver.is_lenient = may_be_lenient_;
    return may_be_lenient_ && !was_lenient;
  }

  /// A project names the patch of Python that its authors' channel had.
  bool loosen_python(const PackageConflict& conflict) {
    if (!recipe_.constraints.contains("python")) return false;
    VersionConstraint& asked = recipe_.constraints.at("python");
    const Version from = asked.range.from().value_or(Version());
    if (!recipe_.is_in_project(asked.place) || asked.range.spans_lines() || from.size() < 3 ||
        !mentions(conflict.findings().front().cause, "python")) {
      return false;
    }
    recipe_.decided.notes.push_back(
        not_honoured(asked.place,
                     fmt::format("another Python {} is installed in place of {}",
                                 from.line().text(), from.text()),
                     "conda-forge has no such release that suits the rest"));
    asked = {.range = VersionRange(from.line()),
             .origin = VersionConstraint::Origin::derived,
             .reason = "the nearest to " + from.text()};
    return true;
  }

  /// Sees which releases the other packages lead to when nothing is asked for the card's sake.
  bool narrow_to_what_packages_need(const Proposal& proposal, bool may_raise) {
    const Stack& stack = proposal.resolution.stack;
    if (stack.frameworks.empty() && stack.packages.empty()) return false;
    bool has_narrowed = false;
    for (const Artifact& package : solve_freely(request_, proposal, sources_).packages) {
      const auto [key, is_package] = constraint_key(package.name, request_.catalog);
      auto& constraints = is_package ? recipe_.package_constraints : recipe_.constraints;
      const auto version = Version::leading(package.version);
      if (!version || !constraints.contains(key) || package.name == "jaxlib" ||
          fits_stack(key, *version, proposal.resolution)) {
        continue;
      }
      const Releases rows =
          is_package ? proposal.resolution.choices.at(key) : Releases{stack.find(key)};
      VersionConstraint& constraint = constraints.at(key);
      // It is the newest that they allow. If the stack's is older already, and nothing else is left
      // to blame, they need this one.
      const bool is_too_new = rows.front()->version > *version;
      const VersionRange needed =
          is_too_new ? VersionRange(Version({0}), *version) : VersionRange(*version);
      if (!(is_too_new || may_raise) || !narrowed_.insert(key + needed.bounds()).second) continue;
      constraint.range = constraint.range.intersection(needed);
      constraint.origin = VersionConstraint::Origin::derived;
      constraint.reason = "the other packages need it";
      has_narrowed = true;
    }
    return has_narrowed;
  }

  /// The names of the ordinary packages that have an upper limit.
  [[nodiscard]] Strings limited_packages() const {
    Strings names;
    const SolverInput& solver = recipe_.solver;
    for (const Strings* list : {&solver.requirements, &solver.limits, &solver.conda}) {
      for (const std::string& text : *list) {
        const auto requirement =
            list == &solver.conda ? Requirement::of_conda(text) : Requirement::of_pip(text);
        if (requirement && requirement->range().below()) add_once(names, requirement->name);
      }
    }
    return names;
  }

  bool move_blamed_pin(const std::string& conflict) {
    const Strings names = limited_packages();
    const Strings words = split(conflict, " \n`,=<>!~[{");
    const auto blamed = std::ranges::find_first_of(words, names);
    if (blamed == words.end()) return false;
    if (moved_.empty()) before_moves_ = recipe_;
    moved_.push_back(*blamed);
    move_pin(*blamed, "", "", recipe_);
    return true;
  }

  /// A pin that had wheels for earlier Pythons is compiled code, and would hardly build on this
  /// one.
  bool refuse_source_builds(const Proposal& proposal) {
    const Strings names = limited_packages();
    Strings& refused = recipe_.solver.only_binary;
    const std::size_t before = refused.size();
    for (const Artifact& file : proposal.lock[Part::wheels].artifacts) {
      if (!is_wheel(file) && contains(names, file.name) && !contains(refused, file.name) &&
          probe_.had_wheels(file, proposal.resolution.stack.python->version)) {
        refused.push_back(file.name);
      }
    }
    return refused.size() > before;
  }

  /// A later move may have made an earlier one needless.
  Proposal with_fewest_moves(Proposal proposal) {
    for (const std::string& name : moved_.size() > 1 ? moved_ : Strings()) {
      const Recipe working = recipe_;
      recipe_.solver = before_moves_.solver;
      recipe_.solver.only_binary = working.solver.only_binary;
      recipe_.decided.moves = before_moves_.decided.moves;
      for (const std::string& other : moved_) {
        if (other != name) move_pin(other, "", "", recipe_);
      }
      try {
        Proposal fewer = propose(request_);
        pin_parts(request_, fewer, sources_, progress_);
        proposal = fewer;
        std::erase(moved_, name);
      } catch (const PackageConflict&) {
        recipe_ = working;
      }
    }
    return proposal;
  }

  StackRequest& request_;
  Recipe& recipe_;
  Sources& sources_;
  Progress& progress_;
  RequirementProbe probe_;
  std::set<std::string> narrowed_;
  Strings moved_;
  Recipe before_moves_;
  bool may_be_lenient_ = false;
};

/// Gives each move the version that was chosen in the end.
void complete_moves(const Lock& lock, std::vector<Move>& moves) {
  Versions versions;
  for (const Part::Name part : {Part::python, Part::wheels}) {
    for (const Artifact& file : lock[part].artifacts) {
      versions[normalized_name(file.name)] = file.version;
    }
  }
  for (const auto& [component, version] : lock.versions()) versions[component] = version;
  for (Move& move : moves) {
    move.to = versions.contains(move.name) ? versions.at(move.name) : move.to;
  }
  std::erase_if(moves, [](const Move& move) { return move.to.empty() || move.to == move.from; });
}

}  // namespace

Proposal pin(StackRequest& request, Proposal proposal, Sources& sources, Progress& progress) {
  if (!request.recipe.names_packages() || !proposal.lock[Part::wheels].is_open()) {
    pin_parts(request, proposal, sources, progress);
    return proposal;
  }
  proposal = PackageSearch(request, sources, progress).run(proposal);
  complete_moves(proposal.lock, proposal.decided.moves);
  if (proposal.lock.decisions) proposal.lock.decisions->decided.moves = proposal.decided.moves;
  return proposal;
}

}  // namespace gpusetup
