// From resolved versions to a Lock, as far as the catalog and the installed stack can say. Pure.
#pragma once

#include <functional>
#include "lock/lock.h"
#include "resolve/nearest.h"

namespace gpusetup {

constexpr const char* nvidia_source = "nvidia";
constexpr const char* conda_source = "conda-forge";

/// What the user asked for.
struct StackRequest {
  const Recipe& recipe;
  const Machine& machine;
  const Catalog& catalog;
  std::string source;  ///< The toolkit's source. Empty for the first that can be reached.
  Strings allowed;     ///< Codes of findings that count as warnings.
  /// The stack whose parts are reused where possible; nothing for a first install or an upgrade.
  std::optional<Lock> installed;
  Findings notes;  ///< Warnings about the recipe's wheel and lock file.
  std::vector<Version> driver_offers;
  bool is_locked = false;  ///< `installed` comes from the lock file, not from the home.
  /// Whether to try again to download unreachable samples. A lock file is followed as it is.
  bool retries_samples = false;
  /// The Pythons of the home's stacks. One that fits is taken, so that the stacks share its files.
  std::function<std::vector<Part>()> installed_pythons;

  [[nodiscard]] Preferences preferences() const {
    return {.keep = installed ? installed->versions() : Versions(),
            .driver_offers = driver_offers,
            .allowed = allowed};
  }
};

struct Proposal {
  Resolution resolution;
  Lock lock;
  Findings notes;  ///< The request's notes, and notes from pinning.

  /// The resolver's warnings, the notes, and a warning for each thing that the lock leaves out.
  [[nodiscard]] Findings findings() const;
};

/// Thrown when no stack satisfies the recipe on this machine. Its exit code is 3.
class Conflict : public Failure {
 public:
  Conflict(Findings findings, std::optional<Versions> nearest)
      : Failure(Exit::no_stack, std::move(findings)), nearest_(std::move(nearest)) {}
  [[nodiscard]] const std::optional<Versions>& nearest() const { return nearest_; }

 private:
  std::optional<Versions> nearest_;
};

/// Installed parts that still fit are reused with their exact files; other parts are left open.
[[nodiscard]] Lock draft_lock(const StackRequest& request, const Resolution& resolution,
                              const std::string& source);

/// Resolves and drafts, or throws a Conflict.
[[nodiscard]] Proposal propose(const StackRequest& request);

/// Whether a PyTorch wheel's version, such as 2.8.0+cpu, names a build other than `build`.
[[nodiscard]] bool is_other_build(const std::string& version, const Release& build);

/// Why the stack has this version of a component, in a few words.
[[nodiscard]] std::string explain_choice(const std::string& component, const StackRequest& request,
                                         const Proposal& proposal);

}  // namespace gpusetup
