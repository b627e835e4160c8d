#pragma once

#include <memory>

#include "archive/disk_image.h"
#include "download/fetcher.h"
#include "plan/driver_steps.h"

namespace gpusetup {

/// Carries out the steps of one plan.
class DriverRunner {
 public:
  /// Fetches and verifies every step's file first, so that a bad download cannot stop the plan
  /// halfway. Fails with exit code 4.
  DriverRunner(std::vector<DriverStep> steps, Computer computer, Fetcher& fetcher, fs::path scratch,
               Progress& progress);

  /// Fails with exit code 5.
  void run(std::size_t index);

  [[nodiscard]] bool needs_reboot() const { return needs_reboot_; }
  /// What a person must do when the machine starts; empty if nothing.
  [[nodiscard]] const std::string& at_reboot() const { return at_reboot_; }

 private:
  [[nodiscard]] fs::path fetch(const Artifact& file, Fetcher& fetcher);
  [[nodiscard]] fs::path mount(const fs::path& image);
  [[nodiscard]] std::string signature_problem(const fs::path& file) const;
  void write_files(const DriverStep& step) const;
  void run_command(const DriverStep& step, DriverCommand command, const fs::path& file);
  void enrol_key(const DriverStep& step);

  std::vector<DriverStep> steps_;
  Computer computer_;
  fs::path scratch_;
  Progress& progress_;
  std::vector<std::unique_ptr<MountedImage>> images_;
  std::vector<fs::path> files_;  ///< One for each step.
  bool needs_reboot_ = false;
  std::string at_reboot_;
};

}  // namespace gpusetup
