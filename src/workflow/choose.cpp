#include "workflow/choose.h"

#include "base/secrets.h"
#include "draft/earlier_stack.h"
#include "draft/index_addresses.h"
#include "draft/port.h"
#include "pin/pin.h"

namespace gpusetup {
namespace {

bool is_key(const VersionConstraint& constraint) {
  return constraint.origin == VersionConstraint::Origin::key;
}

/// Whether the files of one build could not be had, so that another build may still do.
bool lacks_only_a_build(const Failure& failure, const StackRequest& request) {
  const Finding& finding = failure.findings().front();
  const Recipe& recipe = request.recipe;
  const auto is_of_package = [](const auto& entry) { return !is_key(entry.second); };
  if (recipe.package_constraints.empty() &&
      std::ranges::none_of(recipe.constraints, is_of_package)) {
    return false;
  }
  return (finding.code == "index-unreachable" &&
          names_makers_index(finding.cause, request.catalog)) ||
         (finding.code == "not-available" && has(finding.summary, "CUDA"));
}

/// Ever less demanding forms of the recipe. Its own keys stay as they are.
std::vector<Recipe> fallbacks_of(Recipe recipe, const Machine& machine) {
  std::vector<Recipe> fallbacks;
  const auto give_build = [&](const std::string& framework, const std::string& build) {
    VersionConstraint& constraint = recipe.constraints.at(framework);
    if (is_key(constraint) || constraint.build == build) return false;
    constraint.build = build;
    constraint.origin = VersionConstraint::Origin::derived;
    return true;
  };
  recipe.decided.default_index_only = true;
  if (recipe.constraints.contains("pytorch")) give_build("pytorch", "");
  fallbacks.push_back(recipe);
  for (const std::string component : {"cuda", "cudnn"}) {
    if (!recipe.constraints.contains(component) || is_key(recipe.constraints.at(component))) {
      continue;
    }
    recipe.constraints.erase(component);
    recipe.decided.dropped.push_back(component);
  }
  if (!recipe.decided.dropped.empty()) fallbacks.push_back(recipe);
  if (!machine.lacks_gpu()) return fallbacks;
  // With no card, a package that is built for another CUDA loses nothing.
  recipe.decided.allowed = {"package-cuda", "package-cudnn"};
  if (!recipe.package_constraints.empty()) fallbacks.push_back(recipe);
  bool has_changed = false;
  for (const std::string& framework : recipe.frameworks()) {
    has_changed = (framework != "pytorch" && give_build(framework, "cpu")) || has_changed;
  }
  if (has_changed) fallbacks.push_back(recipe);
  return fallbacks;
}

class Chooser {
 public:
  Chooser(Context& context, StackRequest& request, bool asks_index)
      : context_(context), request_(request), asks_index_(asks_index) {}

  Proposal run() {
    const Lock earlier = request_.installed.value_or(Lock());
    // Whoever has agreed to a port need not agree again for each package that they add.
    const bool may_port =
        context_.settings.port || (earlier.decisions && earlier.decisions->decided.is_ported);
    try {
      return with_fallback([&] { return pinned(propose_from_earlier(request_)); });
    } catch (const Conflict& conflict) {
      if (!(may_port || request_.recipe.is_project) || !find_port(request_)) throw;
      if (may_port) return with_fallback([&] { return ported(conflict); });
      throw offer(conflict);
    }
  }

 private:
  Proposal pinned(const Proposal& proposal) {
    return asks_index_ ? pin(request_, proposal, context_.sources(), context_.progress())
                       : proposal;
  }

  /// Pinning a port may bring more packages to light, which must move along too.
  Proposal ported(const Conflict& conflict) {
    constexpr int most_rounds = 4;
    for (int round = 0; round < most_rounds; ++round) {
      const auto port = find_port(request_);
      if (!port) break;
      request_.recipe = *port;
      try {
        return pinned(propose(request_));
      } catch (const Conflict&) {
        continue;
      }
    }
    throw Conflict(conflict.errors(), std::nullopt);
  }

  Conflict offer(const Conflict& conflict) {
    try {
      if (asks_index_) {
        context_.progress().say("the project's pins do not work here; trying a port");
      }
      return offer_port(conflict, with_fallback([&] { return ported(conflict); }));
    } catch (const Failure& failure) {
      const Finding& obstacle = failure.findings().front();
      Findings findings = conflict.errors();
      findings.push_back(
          {.code = "no-port",
           .severity = Severity::note,
           .summary = "no port was found: " + obstacle.summary,
           .cause = obstacle.cause,
           .remedy = "`gpusetup plan` shows the nearest versions that the catalog has"});
      return {findings, std::nullopt};
    }
  }

  Proposal with_fallback(const std::function<Proposal()>& attempt) {
    const Recipe before = request_.recipe;
    try {
      return attempt();
    } catch (const Failure& failure) {
      if (!lacks_only_a_build(failure, request_)) throw;
      const Finding& lack = failure.findings().front();
      const Finding warning{
          .code = "build-fallback",
          .severity = Severity::warning,
          .summary =
              "the stack has another build than the project asks for, or than would suit it best",
          .cause = without_credentials(lack.code == "not-available"
                                           ? lack.summary
                                           : "its makers' index is out of reach:\n" +
                                                 last_lines(lack.cause, 5)),
          .remedy = "`--upgrade` tries that one again"};
      context_.progress().say("that build cannot be had; trying what the usual sources have");
      const Recipe failed = request_.recipe;
      for (Recipe& fallback :
           fallbacks_of(failed.decided.is_ported ? before : failed, request_.machine)) {
        fallback.decided.notes.push_back(warning);
        request_.recipe = fallback;
        try {
          return attempt();
        } catch (const Failure& other) {
          // Any other failure is the project's own, and says more than the first.
          if (dynamic_cast<const Conflict*>(&other) == nullptr &&
              !lacks_only_a_build(other, request_)) {
            throw;
          }
        }
      }
      throw Failure(failure);
    }
  }

  Context& context_;
  StackRequest& request_;
  bool asks_index_;
};

}  // namespace

Proposal choose_stack(Context& context, StackRequest& request, bool asks_index) {
  return Chooser(context, request, asks_index).run();
}

}  // namespace gpusetup
