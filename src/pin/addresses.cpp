#include "pin/addresses.h"

#include <fmt/format.h>

#include "base/secrets.h"

#include "draft/portable_addresses.h"
#include "pin/wheel_query.h"
#include "recipe/requirement.h"

namespace gpusetup {
namespace {

/// Finds the addresses of locked wheels, by asking the index for exactly their versions.
void find_in_index(const StackRequest& request, const Machine& machine, const Stack& stack,
                   Sources& sources, const Lock& lock, std::vector<Artifact*> wanted) {
  WheelQuery query = query_of_recipe(
      request, stack,
      Version::leading(lock[Part::python].versions.at("python")).value_or(Version()));
  add_makers_indexes(request.recipe, stack, machine, sources, query);
  query.alone = true;
  const std::string own_index = std::exchange(query.framework_index, "");
  std::erase_if(query.package_indexes, [&](const auto& entry) {
    return std::ranges::count(wanted, entry.first, &Artifact::name) == 0;
  });
  std::string conflict;
  const auto look_up = [&] {
    query.requirements.clear();
    for (const Artifact* file : wanted) {
      query.requirements.push_back(file->name + "==" + file->version);
      query.hashes[file->name] = {file->digest.text()};
    }
    const Solution solution = sources.solve_wheels(query, machine);
    conflict = solution.conflict;
    std::erase_if(wanted, [&](Artifact* file) {
      const auto found =
          std::ranges::find(solution.packages, file->file_name, &Artifact::file_name);
      if (found == solution.packages.end()) return false;
      file->url = found->url;
      return found->digest == file->digest || found->digest.algorithm != file->digest.algorithm;
    });
  };

  const Release* pytorch = stack.find("pytorch");
  for (const Artifact* file : wanted) {
    if (own_index.empty() || !has(file->version, "+" + pytorch->build)) continue;
    query.framework_index = own_index;
    query.from_framework_index.push_back(file->name);
  }
  look_up();
  if (!wanted.empty() && !own_index.empty()) {  // A lock may hold that index's copy of any package.
    query.framework_index = own_index;
    query.from_framework_index.clear();
    look_up();
  }
  for (const Artifact* file : wanted) {
    if (file->url != in_index) continue;  // Found, but its download will report a wrong hash.
    fail(Exit::download,
         {.code = "not-available",
          .summary =
              fmt::format("your Python index does not give `{}`, which is locked", file->file_name),
          .cause = conflict,
          .remedy = "use a mirror that has it, or run `gpusetup lock --upgrade`"});
  }
}

void fetch_locked_repository(const Artifact& file, Sources& sources) {
  if (sources.fetch_repository(GitAddress::parse(file.url), std::nullopt, {}).digest ==
      file.digest) {
    return;
  }
  fail(Exit::download, {.code = "hash-mismatch",
                        .summary = fmt::format(
                            "the repository of `{}` has other files than the lock says", file.name),
                        .cause = without_credentials(file.url),
                        .remedy = "use a mirror that has them, or run `gpusetup lock --upgrade`"});
}

}  // namespace

void find_addresses(const StackRequest& request, const Machine& machine, Proposal& proposal,
                    Sources& sources, const std::function<bool(const Artifact&)>& is_at_hand) {
  std::vector<Artifact*> wheels;
  for (Part& part : proposal.lock.parts) {
    for (Artifact& file : part.artifacts) {
      if (is_git_address(file.url) && !is_at_hand(file)) fetch_locked_repository(file, sources);
      if (!file.url.starts_with('{') || is_at_hand(file)) continue;
      if (file.url == in_index) {
        wheels.push_back(&file);
      } else {
        file.url = replace_all(file.url, in_channel, sources.conda_channel());
      }
    }
  }
  if (!wheels.empty()) {
    find_in_index(request, machine, proposal.resolution.stack, sources, proposal.lock, wheels);
  }
}

}  // namespace gpusetup
