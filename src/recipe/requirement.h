// One requirement of pip or conda, read only as far as the resolver needs. uv and micromamba get
// the text itself.
#pragma once

#include <optional>
#include <string>

#include "base/text.h"
#include "base/version.h"
#include "os.h"

namespace gpusetup {

struct Requirement {
  std::string name;       ///< Normalized. Empty for a bare address.
  Strings extras;         ///< Normalized.
  std::string specifier;  ///< As ">=1.2,<2", with no spaces and no local version.
  std::string build;      ///< "cu118" of "==2.0.1+cu118", or a conda package's build string.
  std::string url;
  std::string marker;
  std::string channel;     ///< "pytorch" of conda's "pytorch::torchvision".
  std::string conda_name;  ///< conda tells `_` from `-`, so this is the name as written.

  /// Nothing if the text is no requirement.
  [[nodiscard]] static std::optional<Requirement> of_pip(const std::string& text);
  /// The specifier is translated to pip's: `=1.11` becomes `==1.11.*`.
  [[nodiscard]] static std::optional<Requirement> of_conda(const std::string& text);

  /// The narrowest range that holds every version that the specifier admits.
  [[nodiscard]] VersionRange range() const;
  /// Whether it names one release, or one series as `==1.11.*` and `~=1.11.0` do.
  [[nodiscard]] bool is_pin() const;
  /// The name with its extras.
  [[nodiscard]] std::string title() const;
  [[nodiscard]] std::string for_pip() const;
  [[nodiscard]] std::string for_conda() const;
};

/// Whether an environment marker holds on a platform. Nothing if that depends on Python's version,
/// or if the marker cannot be read; uv decides those.
[[nodiscard]] std::optional<bool> marker_holds(const std::string& marker, Platform platform);

/// The CUDA that a build's name or an index's address is for: 11.8 for "cu118", "pt20cu118" and
/// "py3.9_cuda11.8_cudnn8_0", and 12 for "cuda12_pip".
[[nodiscard]] std::optional<Version> cuda_named_in(const std::string& text);

/// Whether the text is the address of a repository, such as `git+https://...`.
[[nodiscard]] bool is_git_address(const std::string& text);

}  // namespace gpusetup
