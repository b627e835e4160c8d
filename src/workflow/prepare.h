#pragma once

#include "draft/choose_locked.h"
#include "workflow/driver_change.h"

namespace gpusetup {

enum class Purpose {
  plan,  ///< Uses no network, so the files of new parts are not chosen.
  apply,
  lock,    ///< Ignores the home's stacks, so that a lock file is the same whoever makes it.
  bundle,  ///< Follows the lock file that was just written.
};

/// A recipe made ready for one machine. The members refer to each other, so it cannot be moved.
class Prepared {
 public:
  Prepared(Context& context, Purpose purpose, const Recipe& given, Machine target,
           const std::optional<LockFile>& lock_file);
  Prepared(const Prepared&) = delete;
  Prepared& operator=(const Prepared&) = delete;

  /// Looks up real addresses for a lock file's files, except those that `is_at_hand` accepts.
  void find_addresses(Sources& sources, const std::function<bool(const Artifact&)>& is_at_hand);

  Recipe recipe;  ///< Interpreted. The request has its own copy, with what was decided since.
  const Machine machine;
  Findings notes;
  /// The catalog, plus the recipe's wheel and any newer releases that the recipe names.
  const Catalog catalog;
  StackRequest request;
  DriverChange driver;
  LockChoice locked;  ///< The lock file's stack for this machine.
  Proposal proposal;
};

/// The first half of `plan`, `apply`, `lock` and `bundle`: chooses the versions, then the files,
/// then the steps for the driver. Installs nothing. Except for a plan, the caller holds the home's
/// lock.
[[nodiscard]] std::unique_ptr<Prepared> prepare(Context& context, Purpose purpose,
                                                const Recipe& recipe, const Machine& machine,
                                                const std::optional<LockFile>& lock_file,
                                                const Findings& notes = {});

}  // namespace gpusetup
