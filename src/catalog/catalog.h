// The facts in catalog/*.tsv as values. Each table's own header explains its columns.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/digest.h"
#include "base/text.h"
#include "base/version.h"

namespace gpusetup {

/// A driver version for each OS that has one on record.
struct DriverFloor {
  std::optional<Version> on_linux;
  std::optional<Version> on_windows;

  [[nodiscard]] std::optional<Version> on(const std::string& os) const {
    if (os == "macos") return std::nullopt;
    return os == "windows" ? on_windows : on_linux;
  }
};

struct CudaRelease {
  Version version;
  std::optional<Version> nvcc;
  Strings systems;
  bool has_archives = false;
  DriverFloor driver;
  DriverFloor compatible_driver;
  std::vector<Version> targets;  ///< In rising order.
  std::optional<Version> gcc_max;
  std::optional<Version> gcc_best;
  std::optional<Version> glibc;
  std::optional<Version> glibc_compile;
  std::map<std::string, std::string> sonames;

  /// People also name a release by the build that nvcc prints, such as 11.5.119.
  [[nodiscard]] bool is_in(const VersionRange& range) const {
    return range.admits(version) || (nvcc && !range.spans_lines() && range.admits(*nvcc));
  }
};

struct CudnnRelease {
  Version version;  ///< The minor line.
  VersionRange cuda;
  std::optional<Version> newest;
  bool has_manifest = false;
  std::optional<Version> sm_min;
  std::optional<Version> sm_max;
  bool jit = false;
  DriverFloor driver;
  std::optional<Version> glibc;
};

struct FrameworkBuild {
  std::string framework;  ///< tensorflow, pytorch or jax.
  Version version;        ///< The last of `releases`.
  VersionRange releases;
  std::string os;
  std::string build;
  bool is_default = false;
  std::string package;
  std::vector<Version> pythons;
  VersionRange cuda;
  VersionRange cudnn;
  bool brings_cuda = false;
  std::optional<Version> sm_min;
  std::vector<Version> sass;
  std::vector<Version> ptx;
  bool needs_avx = false;
  std::optional<Version> glibc;
  std::string index;
  std::string find_links;
  Strings requirements;

  [[nodiscard]] bool uses_gpu() const { return build != "cpu"; }
};

struct PythonRelease {
  Version version;
  bool settled = false;
};

struct GpuModel {
  std::string name;
  std::string chip;
  std::string architecture;
  Version capability;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> pci_ids;
};

struct Component {
  std::string name;
  std::optional<Version> since;
  Strings needs;
  bool in_full_set = false;
  bool for_frameworks = false;
  Strings nvidia;
  Strings conda;
  bool in_cudatoolkit = false;
  std::string wheel;
};

struct Download {
  std::string component;
  Version version;
  VersionRange cuda;
  std::string os;
  std::string arch;
  std::string url;
  Digest digest;
  std::optional<std::uint64_t> size;
};

/// Every list of releases is in order, newest first.
struct Catalog {
  std::vector<CudaRelease> cuda;
  std::vector<CudnnRelease> cudnn;
  std::vector<FrameworkBuild> frameworks;
  std::vector<PythonRelease> pythons;
  std::vector<GpuModel> gpus;
  std::vector<Component> components;
  std::vector<Download> downloads;
  std::map<std::string, std::string> addresses;

  /// Nothing if the name is unknown, or is shared by chips that differ.
  [[nodiscard]] std::optional<Version> capability_of(const std::string& gpu_name) const;
  [[nodiscard]] const GpuModel* chip_of(std::uint64_t pci_id) const;
  /// "Turing" for 7.5; empty if no known chip has that capability.
  [[nodiscard]] std::string architecture_of(const Version& capability) const;
  [[nodiscard]] const Component* component(const std::string& name) const;
  [[nodiscard]] std::vector<const Download*> downloads_of(const std::string& component,
                                                          const std::string& os,
                                                          const std::string& arch) const;
};

[[nodiscard]] const Strings& framework_names();
/// "TensorFlow" for tensorflow, "cuDNN" for cudnn.
[[nodiscard]] std::string display_name(const std::string& component);

/// The built-in catalog, with the rows of the tables in `overlay` added to it or replacing its own.
[[nodiscard]] Catalog load_catalog(const std::filesystem::path& overlay = {});

}  // namespace gpusetup
