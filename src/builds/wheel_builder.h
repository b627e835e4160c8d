#pragma once

#include "builds/built_wheels.h"
#include "builds/source.h"
#include "store/target.h"
#include "tools/toolbox.h"

namespace gpusetup {

/// A source package of a lock, unpacked in `parent`.
[[nodiscard]] Source unpack_source(const Artifact& package, const std::filesystem::path& parent,
                                   const Toolbox& tools);
[[nodiscard]] Source source_in_folder(const LocalFolder& folder, const Catalog& catalog);

/// Finds or builds wheels for one stack and its target.
class WheelBuilder {
 public:
  WheelBuilder(Lock lock, StackTarget target, const Machine& host, Toolbox& tools);

  /// Nothing if neither the home nor the mirror has a wheel of these inputs.
  [[nodiscard]] std::optional<BuiltWheel> find(const Source& source) const;
  /// Builds it in the generation at `root`, which has these variables. Nothing if its backend
  /// cannot make that kind of wheel. Fails with exit code 5.
  [[nodiscard]] std::optional<BuiltWheel> build(const Source& source,
                                                const std::filesystem::path& root,
                                                const Variables& variables) const;

  /// Whether a wheel of the store has code for any GPU.
  [[nodiscard]] bool has_gpu_code(const BuiltWheel& wheel) const;
  /// For a wheel with none: fails with exit code 5 if it was meant for a card, unless that is
  /// allowed. Otherwise returns what the user should know.
  [[nodiscard]] Findings judge_cpu_build(const Source& source) const;

  [[nodiscard]] const Lock& lock() const { return lock_; }

 private:
  /// The recipe's variables, and those of the caller that the stack does not replace.
  [[nodiscard]] Variables settings() const;
  [[nodiscard]] Variables variables_for(const Source& source, Variables variables) const;
  /// Whether the wheels must load on an older glibc than this machine's, and the stack can do that.
  [[nodiscard]] bool builds_for_older_glibc() const;

  Lock lock_;
  StackTarget target_;
  const Machine& host_;
  Toolbox& tools_;
  BuiltWheels wheels_;
};

}  // namespace gpusetup
