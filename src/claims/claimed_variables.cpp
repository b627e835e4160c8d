#include "claims/claimed_variables.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/collections.h"
#include "base/json.h"

namespace gpusetup {
namespace {

using platform::RegistryText;

/// Empty entries and spaces are kept, so that joining gives back the very same text.
Strings entries_of(const std::string& list) {
  Strings entries;
  for (std::size_t start = 0; !list.empty() && start <= list.size();) {
    const std::size_t end = std::min(list.find(';', start), list.size());
    entries.push_back(list.substr(start, end - start));
    start = end + 1;
  }
  return entries;
}

std::string comparable(const std::string& folder) {
  std::string text = replace_all(replace_all(lower(trim(folder)), "\"", ""), "/", "\\");
  if (text.ends_with('\\')) text.pop_back();
  return text;
}

Strings::const_iterator find_folder(const Strings& folders, const std::string& folder) {
  return std::ranges::find(folders, comparable(folder), comparable);
}

template <typename Map>
const typename Map::mapped_type* find_named(const Map& map, const std::string& name) {
  const auto found = std::ranges::find_if(
      map, [&](const auto& entry) { return upper(entry.first) == upper(name); });
  return found == map.end() ? nullptr : &found->second;
}

void check_length(const std::string& key, const std::string& name, const std::string& text) {
  constexpr std::size_t longest = 32766;
  if (to_utf16(text).size() <= longest) return;
  fail(Exit::install, {.code = "variable-too-long",
                       .summary = fmt::format("cannot set {} in {}", name, key),
                       .cause = "it would be past Windows' limit of 32,766 characters",
                       .remedy = "shorten it, or use `gpusetup run` in place of activating"});
}

}  // namespace

std::string variables_key(Scope scope) {
  return scope == Scope::system
             ? R"(HKLM\SYSTEM\CurrentControlSet\Control\Session Manager\Environment)"
             : R"(HKCU\Environment)";
}

void ClaimedVariables::load(const Json& journal) {
  for (const Json& item : journal.value("variables", Json::array())) {
    Claim claim{.name = item.at("name"),
                .is_list = item.at("is_list"),
                .written = item.at("written").get<Strings>()};
    if (!item.at("original").is_null()) claim.original = {item.at("original"), item.at("expands")};
    claims_[scope_named(item.at("scope"))][upper(claim.name)] = claim;
  }
}

void ClaimedVariables::save(Json& journal) const {
  for (const auto& [scope, claims] : claims_) {
    for (const auto& [key, claim] : claims) {
      journal["variables"].push_back(
          {{"scope", to_string(scope)},
           {"name", claim.name},
           {"is_list", claim.is_list},
           {"original", claim.original ? Json(claim.original->text) : Json()},
           {"expands", claim.original && claim.original->expands},
           {"written", claim.written}});
    }
  }
}

ClaimedVariables::Value ClaimedVariables::plan_text(Claim& claim, const Value& present,
                                                    const Environment& wanted) {
  const std::string* text = find_named(wanted.variables, claim.name);
  const bool is_ours = present && contains(claim.written, present->text);
  if (text == nullptr) {
    // If the user has changed the value since, it is left as they set it.
    if (is_ours && present != claim.original) return claim.original;
    claim.written.clear();
    return present;
  }
  if (!is_ours) claim.original = present;
  // In a REG_EXPAND_SZ value, Windows would take a percent sign for the start of a variable.
  const RegistryText value{*text, claim.original && claim.original->expands && !has(*text, "%")};
  if (present == value) claim.written.clear();
  add_once(claim.written, *text);
  return value;
}

ClaimedVariables::Value ClaimedVariables::plan_list(Claim& claim, const Value& present,
                                                    const Environment& wanted) {
  const Strings* named = find_named(wanted.search_paths, claim.name);
  const Strings folders = named != nullptr ? *named : Strings();
  Strings entries = entries_of(present ? present->text : "");
  if (claim.written.empty()) claim.original = present;

  std::erase_if(claim.written, [&](const std::string& added) {
    const auto entry = find_folder(entries, added);
    if (entry == entries.end()) return true;
    if (find_folder(folders, added) == folders.end()) entries.erase(entry);
    return false;
  });
  // A folder already in the list keeps its position, and is never removed if the user added it.
  Strings front;
  for (const std::string& folder : folders) {
    if (find_folder(entries, folder) != entries.end()) continue;
    front.push_back(folder);
    claim.written.push_back(folder);
  }
  entries.insert(entries.begin(), front.begin(), front.end());
  if (entries.empty() && (!present || (!claim.original && !claim.written.empty()))) {
    return std::nullopt;
  }
  return RegistryText{join(entries, ";"), !present || present->expands};
}

Changes ClaimedVariables::plan(Scope scope, const Environment& wanted) {
  auto& claims = claims_[scope];
  for (const auto& [name, value] : wanted.variables) claims.emplace(upper(name), Claim{name});
  for (const auto& [name, folders] : wanted.search_paths) {
    claims.emplace(upper(name), Claim{name == "PATH" ? "Path" : name, true});
  }
  const std::string key = variables_key(scope);
  Changes changes;
  for (auto& [name, claim] : claims) {
    const Value present = read_(key, claim.name);
    const Value value = (claim.is_list ? plan_list : plan_text)(claim, present, wanted);
    if (value == present) continue;
    if (value) check_length(key, claim.name, value->text);
    changes.push_back({Change::Kind::set_value, key, scope, claim.name, "", value});
  }
  std::erase_if(claims, [](const auto& claim) { return claim.second.written.empty(); });
  return changes;
}

}  // namespace gpusetup
