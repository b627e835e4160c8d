#include "draft/port.h"

#include <fmt/core.h>

#include "base/package_name.h"
#include "recipe/requirement.h"
#include "resolve/package_rules.h"

namespace gpusetup {
namespace {

constexpr const char* code_may_change = "the project's own code may need changes too";

std::string list_moves(const std::vector<Move>& moves) {
  Strings lines;
  for (const Move& move : moves) {
    lines.push_back(fmt::format("{} {} -> {}{}", display_name(move.name), move.from, move.to,
                                move.place.empty() ? "" : " (" + move.place + ")"));
  }
  return join(lines, "\n");
}

/// What the frameworks' wheels accept of a package such as NumPy.
VersionRange accepted_by_frameworks(const std::string& package, const Stack& stack) {
  VersionRange accepted;
  for (const Release* framework : stack.frameworks) {
    for (const std::string& text : framework->requirements) {
      const auto requirement = Requirement::of_pip(text);
      if (requirement && requirement->name == package) {
        accepted = accepted.intersection(requirement->range());
      }
    }
  }
  return accepted;
}

/// Moves NumPy and the like to the next release that suits the new Python and frameworks.
void move_dated_pins(const Stack& stack, const Catalog& catalog, Recipe& recipe) {
  const auto pins = recipe.dated_pins;
  for (const auto& [name, pin] : pins) {
    const VersionRange accepted = accepted_by_frameworks(name, stack);
    const Version& python = stack.python->version;
    if (!catalog.packages.releases_of(name).empty() ||
        (accepted.overlaps(pin.range) && may_have_wheel(name, pin.range, python, catalog))) {
      continue;
    }
    for (const DatedReleases* row : catalog.packages.dated(name, accepted)) {
      if (row->last < pin.range.from() || !may_have_wheel(name, row->versions, python, catalog)) {
        continue;
      }
      move_pin(name, row->versions.intersection(accepted).bounds(), row->last.text(), recipe);
      break;
    }
  }
}

void note_moves(const std::map<std::string, VersionConstraint>& before,
                std::map<std::string, VersionConstraint>& after, const Versions& stack,
                std::vector<Move>& moves) {
  for (auto& [name, now] : after) {
    const VersionConstraint old = value_of(before, name);
    if (old.text() == now.text() && old.package == now.package) continue;
    now.origin = VersionConstraint::Origin::derived;
    now.reason = "the nearest that can drive the card";
    const std::string& key = stack.contains(now.package) ? now.package : name;
    const bool is_renamed = key == now.package && old.package != key && old.package != name;
    if (old.range.bounds().empty() && old.build.empty() && !is_renamed) continue;
    moves.push_back({key, is_renamed ? "in place of " + old.package + " " + old.text() : old.text(),
                     value_of(stack, key), old.place});
  }
}

}  // namespace

void move_pin(const std::string& package, const std::string& specifier, const std::string& to,
              Recipe& recipe) {
  SolverInput& solver = recipe.solver;
  for (Strings* list : {&solver.requirements, &solver.limits, &solver.conda}) {
    for (std::string& text : *list) {
      const bool is_conda = list == &solver.conda;
      auto requirement = is_conda ? Requirement::of_conda(text) : Requirement::of_pip(text);
      if (!requirement || requirement->name != package || !requirement->url.empty()) continue;
      if (std::ranges::count(recipe.decided.moves, package, &Move::name) == 0) {
        recipe.decided.moves.push_back(
            {package, requirement->range().text(), to, recipe.place_of(text)});
      }
      requirement->specifier = specifier;
      requirement->build.clear();
      const std::string place = recipe.place_of(text);
      text = is_conda ? requirement->for_conda() : requirement->for_pip();
      recipe.declared.places.emplace(text, place);
    }
  }
  recipe.dated_pins.erase(package);
}

std::optional<Recipe> find_port(const StackRequest& request) {
  const auto nearest = find_nearest(request.recipe, request.machine, request.catalog,
                                    request.preferences(), MayChange::versions_only);
  if (!nearest) return std::nullopt;
  Recipe recipe = nearest->recipe;
  recipe.decided.is_ported = true;
  std::vector<Move>& moves = recipe.decided.moves;
  note_moves(request.recipe.constraints, recipe.constraints, nearest->stack, moves);
  note_moves(request.recipe.package_constraints, recipe.package_constraints, nearest->stack, moves);
  for (const auto& [family, constraint] : recipe.package_constraints) {
    recipe.dated_pins.erase(family);
  }
  for (const std::string& spec : request.recipe.solver.conda) {
    const Spelling spelling = request.catalog.packages.spelling_of(package_of(spec), "conda");
    const VersionConstraint moved = value_of(recipe.package_constraints, spelling.name);
    if (spelling.meaning == "family" && moved.origin == VersionConstraint::Origin::derived) {
      move_pin(package_of(spec), moved.range.bounds(), moved.range.text(), recipe);
    }
  }
  StackRequest ported = request;
  ported.recipe = recipe;
  const Stack stack = resolve(recipe, request.machine, request.catalog, ported.preferences()).stack;
  if (stack.python != nullptr) move_dated_pins(stack, request.catalog, recipe);
  return recipe;
}

Finding describe_port(const std::vector<Move>& moves) {
  return {.code = "ported",
          .severity = Severity::warning,
          .summary = fmt::format("this is a port, with {} moved; {}", counted(moves.size(), "pin"),
                                 code_may_change),
          .cause = list_moves(moves),
          .remedy = "none of your files was changed"};
}

Conflict offer_port(const Conflict& conflict, const Proposal& port) {
  Findings findings = conflict.errors();
  Versions versions = port.lock.versions();
  for (const Move& move : port.decided.moves) versions.emplace(move.name, move.to);
  findings.push_back(
      {.code = "nearest-stack",
       .severity = Severity::note,
       .summary = "the nearest stack that works is " + describe(versions),
       .cause = list_moves(port.decided.moves),
       .remedy = fmt::format("`--port` installs that, and edits no file; {}", code_may_change)});
  return {findings, versions};
}

}  // namespace gpusetup
