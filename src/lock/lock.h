#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/artifact.h"
#include "base/text.h"
#include "base/version.h"
#include "machine/machine.h"

namespace gpusetup {

/// Files that are pinned together, and kept together while the recipe asks the same of them.
struct Part {
  std::string
      request;  ///< What was asked, apart from versions; empty if the stack has no such part.
  bool pinned = true;
  std::vector<Artifact> artifacts;
  Versions versions;
  Strings provides;      ///< Toolkit components, `cudnn`, `samples` and `pocl`.
  std::string omission;  ///< What was asked for and could not be had, and why.

  [[nodiscard]] bool is_wanted() const { return !request.empty(); }
};

/// Everything that installing and verifying a stack needs to know.
struct Lock {
  std::string name;
  Platform platform;
  std::string source;  ///< Of the toolkit: nvidia or conda-forge.

  Part toolkit;
  Part samples;
  Part compiler;
  Part java;  ///< For nvvp alone.
  Part opencl;
  Part python;
  Part wheels;
  Part files;

  std::string framework;
  bool framework_uses_gpu = false;
  Strings sample_names;
  std::string samples_path;
  std::map<std::string, std::string> env;
  VersionRange visual_studio;
  VersionRange windows_sdk;

  // Facts from the catalog, so that a stack can be verified without it.
  std::map<std::string, std::string> libraries;  ///< Component to the name that programs load.
  std::vector<Version> targets;                  ///< What its nvcc compiles for.
  VersionRange msvc;                             ///< The _MSC_VER that its nvcc works with.
  std::string suits;                             ///< The cards and drivers, in words.

  /// Of `targets`, those for the machine's cards. Not saved, so that a new card needs no new stack.
  std::vector<Version> architectures;

  [[nodiscard]] bool is_pinned() const;
  /// Whether a generation links files from the store, and so keeps a list of them.
  [[nodiscard]] bool links_files() const { return toolkit.is_wanted() || files.is_wanted(); }
  [[nodiscard]] Versions versions() const;
  [[nodiscard]] std::vector<Artifact> artifacts() const;
  [[nodiscard]] bool provides(const std::string& component) const;
};

/// For each card the newest of `targets` that it runs, if only through PTX.
[[nodiscard]] std::vector<Version> targets_for(const Machine& machine,
                                               const std::vector<Version>& targets);
/// As compilers take them: "75" for 7.5.
[[nodiscard]] Strings architecture_numbers(const std::vector<Version>& targets);

/// Whether both give the same stack. Addresses and the catalog's remarks may differ.
[[nodiscard]] bool same_stack(const Lock& left, const Lock& right);

/// Credentials in addresses are not saved.
void save_lock(const std::filesystem::path& file, const Lock& lock);
/// Notes in the saved lock of the same stack what is now asked of it, which gave the same files.
void save_requests(const std::filesystem::path& file, const Lock& lock);
[[nodiscard]] std::optional<Lock> load_lock(const std::filesystem::path& file);

}  // namespace gpusetup
