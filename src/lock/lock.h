#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "base/version.h"
#include "lock/part.h"
#include "machine/machine.h"

namespace gpusetup {

/// Everything that installing and verifying a stack needs to know.
struct Lock {
  std::string name;
  Platform platform;
  std::string source;  ///< Of the toolkit: nvidia or conda-forge.

  std::vector<Part> parts;  ///< In the order of their names. None is absent.

  std::map<std::string, bool> frameworks;  ///< Each with whether it is a build for the GPU.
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

  /// An absent part if the stack has none of that name.
  [[nodiscard]] const Part& operator[](Part::Name part) const;
  /// Null if the stack has none of that name.
  [[nodiscard]] Part* find(Part::Name part);
  /// Does nothing with an absent part. Pointers to other parts become invalid.
  void add(Part part);

  [[nodiscard]] bool is_pinned() const;
  /// Whether a generation links files from the store, and so keeps a list of them.
  [[nodiscard]] bool links_files() const {
    return (*this)[Part::toolkit].is_wanted() || (*this)[Part::files].is_wanted();
  }
  [[nodiscard]] Versions versions() const;
  [[nodiscard]] std::vector<Artifact> artifacts() const;
  [[nodiscard]] bool provides(const std::string& component) const;
  /// The libraries, such as cuDNN, that it has beside the toolkit's own.
  [[nodiscard]] Strings separate_libraries() const;
  /// Whether the toolkit was to have this component, even if its source lacks it.
  [[nodiscard]] bool asks_for(const std::string& component) const;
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
/// Brings the requests of a saved lock up to date, when a changed recipe has given the same files.
void save_requests(const std::filesystem::path& file, const Lock& lock);
[[nodiscard]] std::optional<Lock> load_lock(const std::filesystem::path& file);

}  // namespace gpusetup
