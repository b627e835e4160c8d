#pragma once

#include <nlohmann/json_fwd.hpp>

#include <functional>
#include <map>

#include "claims/change.h"
#include "environment/environment.h"

namespace gpusetup {

/// The registry key that holds the user's variables, or the machine's.
[[nodiscard]] std::string variables_key(Scope scope);

/// The variables that gpusetup has set in Windows' registry, and their original values.
class ClaimedVariables {
 public:
  using Value = std::optional<platform::RegistryText>;
  using Reader = std::function<Value(const std::string& key, const std::string& name)>;
  explicit ClaimedVariables(Reader read = platform::read_registry) : read_(std::move(read)) {}

  void load(const nlohmann::ordered_json& journal);
  void save(nlohmann::ordered_json& journal) const;

  /// Records what is about to be written, and drops the claims that have been undone. The journal
  /// must be saved before the changes are made. A value that is too long fails with exit code 5.
  [[nodiscard]] Changes plan(Scope scope, const Environment& wanted);

 private:
  struct Claim {
    std::string name;
    bool is_list = false;
    Value original;
    /// Each value that gpusetup may have set; for a list, the folders that gpusetup added.
    Strings written;
  };

  /// Each returns what the value should be, and empties `written` once the claim is undone.
  static Value plan_text(Claim& claim, const Value& present, const Environment& wanted);
  static Value plan_list(Claim& claim, const Value& present, const Environment& wanted);

  Reader read_;
  std::map<Scope, std::map<std::string, Claim>> claims_;  ///< By name in upper case.
};

}  // namespace gpusetup
