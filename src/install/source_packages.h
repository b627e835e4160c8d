// Packages that are built in the stack: source archives, repositories and local folders.
#pragma once

#include "builds/wheel_builder.h"

namespace gpusetup {

/// Installs them for the Python of a generation. Each function fails with exit code 5.
class SourceInstaller {
 public:
  /// With a `draft` the files go there in place of the generation's root.
  SourceInstaller(const Lock& lock, Generation generation, const Machine& host, Toolbox& tools,
                  Variables variables, std::filesystem::path draft = {});

  /// Those of the packages that are no wheels. Their archives must be in the store.
  void install_packages(const std::vector<Artifact>& packages);
  /// A folder that is optional, and has nothing to compile for a card, gives a warning if it fails.
  void install_folders();

  Findings findings;

 private:
  void install(const Source& source, const std::string& id);
  [[nodiscard]] std::optional<BuiltWheel> wheel_of(const Source& source, const std::string& id);
  void install_with_pip(const Source& source) const;
  void record(const PackageBuild& build);

  Generation generation_;
  WheelBuilder builder_;
  const Lock& lock_;
  Toolbox& tools_;
  Variables variables_;
  std::filesystem::path draft_;
  std::vector<PackageBuild> builds_;
};

}  // namespace gpusetup
