#include "claims/change.h"

#include <algorithm>
#include <functional>

#include "archive/tree.h"
#include "base/collections.h"
#include "base/digest.h"
#include "base/files.h"
#include "base/json.h"
#include "base/programs.h"

namespace gpusetup {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fault, place, reason, remedy, denied)

namespace {

using Kind = Change::Kind;

constexpr const char* be_administrator =
    "run the same command in a terminal, or as an administrator";

/// Writes by rename, so that a reader of the target sees the whole old file or the whole new one.
void put(const Change& change) {
  const fs::path draft = change.target + ".gpusetup-new";
  fs::create_directories(draft.parent_path());
  platform::remove_tree(draft);
  try {
    if (change.kind == Kind::put_link) {
      fs::create_symlink(change.source, draft);
    } else {
      copy_writable(change.source, draft);
      if (fs::is_regular_file(fs::symlink_status(change.target))) {
        platform::copy_owner(change.target, draft);
      }
      if (change.kind == Kind::put_file) mark_untouched(draft);
      platform::sync_file(draft);
    }
    platform::move(draft, change.target);
  } catch (const fs::filesystem_error& error) {
    try_remove_tree(draft);
    throw fs::filesystem_error("cannot write", change.target, error.code());
  }
}

void make(const Change& change) {
  if (change.kind == Kind::set_value) {
    platform::write_registry(change.place, change.target, change.value);
  } else if (change.kind == Kind::remove_empty_folder) {
    if (fs::is_directory(change.target) && fs::is_empty(change.target)) {
      platform::remove_tree(change.target);
    }
  } else if (change.kind == Kind::remove_file) {
    if (!fs::is_directory(fs::symlink_status(change.target))) platform::remove_tree(change.target);
  } else {
    put(change);
  }
}

const Fault* fault_in(const Faults& faults, const std::string& place) {
  const auto found = std::ranges::find(faults, place, &Fault::place);
  return found == faults.end() ? nullptr : &*found;
}

Faults make_all(const Changes& changes) {
  Faults faults;
  bool set_variables = false;
  for (const Change& change : changes) {
    const Fault* earlier = fault_in(faults, change.place);
    if (earlier != nullptr && earlier->denied) continue;
    const auto note = [&](const std::string& reason, const std::error_code& code) {
      const bool denied = code == std::errc::permission_denied;
      if (earlier != nullptr) return;
      faults.push_back(
          {change.place, reason, denied ? be_administrator : remedy_for(code), denied});
    };
    try {
      make(change);
      set_variables = set_variables || change.kind == Kind::set_value;
    } catch (const fs::filesystem_error& error) {
      note(describe(error), error.code());
    } catch (const std::system_error& error) {
      note(error.what(), error.code());
    }
  }
  if (set_variables) platform::announce_new_variables();
  return faults;
}

Faults make_all_elevated(const Changes& changes, Faults denials, const fs::path& scratch) {
  Json list = Json::array();
  for (const Change& change : changes) {
    list.push_back({{"kind", change.kind},
                    {"place", change.place},
                    {"target", change.target},
                    {"source", change.source},
                    {"text", change.value ? Json(change.value->text) : Json()},
                    {"expands", change.value && change.value->expands}});
  }
  const ScratchFolder folder(scratch);
  const fs::path file = folder.path() / "changes.json";
  const std::string text = list.dump();
  write_file(file, text);
  // The user can write this file, so the hash ensures that only the approved changes are made.
  const platform::Outcome outcome = platform::run_as_administrator(
      {platform::own_executable().string(), elevated_command, file.string(), sha256_of(text)});
  if (outcome.succeeded()) return nlohmann::json::parse(read_file(folder.path() / "faults.json"));
  for (Fault& denial : denials) denial.reason += "\nwith elevation, " + describe_failure(outcome);
  return denials;
}

}  // namespace

Faults carry_out(const Changes& changes, const fs::path& scratch) {
  Faults faults = make_all(changes);
  Changes denied;
  for (const Change& change : changes) {
    const Fault* fault = fault_in(faults, change.place);
    if (fault != nullptr && fault->denied && change.scope == Scope::system) {
      denied.push_back(change);
    }
  }
  if (denied.empty() || !platform::can_elevate()) return faults;
  const auto is_retried = [&](const Fault& fault) {
    return std::ranges::count(denied, fault.place, &Change::place) > 0;
  };
  Faults denials = faults;
  std::erase_if(denials, std::not_fn(is_retried));
  std::erase_if(faults, is_retried);
  append(faults, make_all_elevated(denied, denials, scratch));
  return faults;
}

bool carry_out_as_elevated(const Strings& arguments) {
  if (arguments.size() != 2) return false;
  const fs::path file = arguments[0];
  const std::string text = read_file(file);
  if (sha256_of(text) != arguments[1]) return false;
  Changes changes;
  for (const Json& item : Json::parse(text)) {
    Change& change = changes.emplace_back(Change{.kind = item.at("kind").get<Kind>(),
                                                 .place = item.at("place"),
                                                 .target = item.at("target"),
                                                 .source = item.at("source")});
    if (!item.at("text").is_null()) change.value = {item.at("text"), item.at("expands")};
  }
  platform::share_new_files();
  write_file(file.parent_path() / "faults.json", nlohmann::json(make_all(changes)).dump());
  return true;
}

}  // namespace gpusetup
