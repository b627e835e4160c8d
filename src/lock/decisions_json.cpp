#include "lock/decisions_json.h"

namespace gpusetup {
namespace {

using KeptConstraints = std::map<std::string, VersionConstraint>;

Json constraints_json(const KeptConstraints& constraints) {
  Json json = Json::object();
  for (const auto& [name, constraint] : constraints) {
    json[name] = {{"versions", constraint.range.bounds()},
                  {"build", constraint.build},
                  {"package", constraint.package},
                  {"reason", constraint.reason}};
  }
  return json;
}

KeptConstraints read_constraints(const Json& json) {
  KeptConstraints constraints;
  for (const auto& item : json.items()) {
    const Json& fields = item.value();
    VersionConstraint& constraint = constraints[item.key()];
    constraint.range =
        VersionRange::parse(fields.at("versions").get<std::string>()).value_or(VersionRange());
    constraint.origin = VersionConstraint::Origin::derived;
    fields.at("build").get_to(constraint.build);
    fields.at("package").get_to(constraint.package);
    fields.at("reason").get_to(constraint.reason);
  }
  return constraints;
}

}  // namespace

Json decisions_json(const KeptDecisions& kept) {
  const Decisions& decided = kept.decided;
  Json moves = Json::array();
  for (const Move& move : decided.moves) {
    moves.push_back(
        {{"name", move.name}, {"from", move.from}, {"to", move.to}, {"place", move.place}});
  }
  Json json = {{"recipe", kept.recipe_digest},
               {"as_of", decided.date ? date_text(*decided.date) : ""},
               {"as_of_reason", decided.date_reason},
               {"ported", decided.is_ported},
               {"moves", moves},
               {"dropped", decided.dropped},
               {"allowed", decided.allowed},
               {"default_index_only", decided.default_index_only},
               {"notes", decided.notes},
               {"constraints", constraints_json(kept.constraints)},
               {"packages", constraints_json(kept.packages)}};
  if (decided.predates_builds) return json;
  json["in_wheels"] = or_null(decided.in_wheels);
  json["cuda_packages"] = Json::object();
  for (const auto& [name, sources] : decided.cuda_packages) {
    json["cuda_packages"][name] = {{"cuda", to_string(sources.build)},
                                   {"components", sources.components}};
  }
  return json;
}

KeptDecisions read_decisions(const Json& json) {
  KeptDecisions kept;
  Decisions& decided = kept.decided;
  json.at("recipe").get_to(kept.recipe_digest);
  decided.date = parse_date(json.at("as_of").get<std::string>());
  json.at("as_of_reason").get_to(decided.date_reason);
  json.at("ported").get_to(decided.is_ported);
  for (const Json& move : json.at("moves")) {
    decided.moves.push_back({move.at("name"), move.at("from"), move.at("to"), move.at("place")});
  }
  json.at("dropped").get_to(decided.dropped);
  json.at("allowed").get_to(decided.allowed);
  json.at("default_index_only").get_to(decided.default_index_only);
  json.at("notes").get_to(decided.notes);
  kept.constraints = read_constraints(json.at("constraints"));
  kept.packages = read_constraints(json.at("packages"));
  decided.predates_builds = !json.contains("cuda_packages");
  decided.in_wheels = optional_field<Strings>(json, "in_wheels");
  const Json cuda_packages = json.value("cuda_packages", Json::object());
  for (const auto& item : cuda_packages.items()) {
    const std::string word = item.value().at("cuda");
    const auto build = cuda_build_named(word);
    if (!build) throw UnknownValue("kind of build", word);
    decided.cuda_packages[item.key()] = {*build, item.value().at("components").get<Strings>()};
  }
  return kept;
}

}  // namespace gpusetup
