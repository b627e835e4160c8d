#include <fmt/core.h>

#include <algorithm>

#include "base/collections.h"
#include "drivers/linux_offers.h"
#include "drivers/planner.h"

namespace gpusetup {
namespace {

constexpr const char* nouveau_file = "/etc/modprobe.d/gpusetup-nouveau.conf";

class LinuxPlanner {
 public:
  LinuxPlanner(const DriverJob& job, const Distribution& distribution)
      : job_(job),
        state_(job.state),
        distribution_(distribution),
        manager_(*package_manager(distribution.manager)) {}

  [[nodiscard]] DriverPlan plan(const Version& driver) const {
    DriverPlan plan = choose_route(driver);
    if (plan.steps.empty()) return plan;
    plan.previous = {.version = job_.machine.driver.value_or(Version()).text(),
                     .packages = state_.driver_packages(),
                     .was_from_installer = state_.has_installer_driver};
    if (const std::string obstacle = rollback_obstacle(plan.previous); !obstacle.empty()) {
      plan.findings.push_back(irreversible(obstacle));
    }
    if (!plan.steps.back().key_to_enrol.empty()) {
      plan.findings.push_back(
          {.code = "secure-boot-enrolment",
           .severity = Severity::warning,
           .summary = "someone may have to be at the machine when it next starts",
           .cause = "Secure Boot loads a module that was built here only once its key is enrolled",
           .remedy = "if it is not yet, `apply` will say what to type"});
    }
    return plan;
  }

  [[nodiscard]] DriverPlan rollback(const PreviousDriver& previous) const {
    if (const std::string obstacle = rollback_obstacle(previous); !obstacle.empty()) {
      return no_driver("cannot go back to driver " + previous.version, obstacle,
                       "name the driver that you want in a recipe, as in `driver: 580`");
    }
    DriverStep step{.id = "driver",
                    .summary = previous.version.empty() ? "remove NVIDIA's driver"
                                                        : "go back to driver " + previous.version,
                    .needs_reboot = true};
    if (state_.has_installer_driver) step.commands.push_back({{"nvidia-uninstall", "--silent"}});
    Strings old;
    for (const auto& [name, version] : previous.packages) {
      old.push_back(fmt::format("{}{}{}", name, manager_.version_mark, version));
    }
    // The old packages are installed first, so that a failed download still leaves a driver.
    if (!old.empty()) append(step.commands, manager_.to_install(old));
    DriverCommand removal{manager_.remove};
    for (const auto& [name, version] : state_.driver_packages()) {
      if (!previous.packages.contains(name)) removal.arguments.push_back(name);
    }
    if (removal.arguments != manager_.remove) step.commands.push_back(removal);
    if (previous.was_from_installer) {
      step.file = vendor_file(job_, "driver", Version::parse(previous.version));
      step.commands.push_back(installer_command(Version::parse(previous.version).value()));
    } else if (previous.version.empty()) {
      step.writes[nouveau_file] = std::nullopt;
    }
    step.commands.push_back({distribution_.initramfs});
    return {.steps = {step}};
  }

 private:
  [[nodiscard]] Strings names(const Strings& patterns, const Version& driver = {}) const {
    Strings filled;
    for (const std::string& pattern : patterns) {
      filled.push_back(package_name(pattern, driver, job_.machine));
    }
    return filled;
  }

  [[nodiscard]] bool can_have(const std::string& name) const {
    return !state_.offered || state_.offered->contains(name) || state_.installed.contains(name);
  }

  void note_packages(const Strings& packages, DriverStep& step) const {
    step.packages = packages;
    step.packages_are_offered =
        knows_offers(state_) && !state_.non_free_source &&
        std::ranges::all_of(packages, [&](const std::string& name) { return can_have(name); });
  }

  [[nodiscard]] DriverPlan choose_route(const Version& driver) const {
    for (const Offer& offer : package_offers(job_)) {
      if (!job_.artifacts.contains("driver") && VersionRange(driver).admits(offer.version)) {
        return from_packages(offer);
      }
    }
    const std::string summary = "cannot install driver " + driver.text();
    if (!state_.has_installer_driver &&
        (job_.machine.driver || !state_.driver_packages().empty())) {
      return no_driver(summary,
                       "no package has it, and NVIDIA's installer would break the packaged driver "
                       "that is there",
                       "add a repository that has it, or remove the packaged driver first");
    }
    if (knows_offers(state_) && package_offers(job_, true).empty() &&
        !job_.artifacts.contains("driver")) {
      return no_driver(summary, "none of the machine's repositories has NVIDIA's driver",
                       distribution_.repository);
    }
    return from_installer(driver, summary);
  }

  /// The kernel header packages: first the running kernel's, then those that track later kernels.
  [[nodiscard]] std::optional<Strings> headers() const {
    Strings wanted = names(distribution_.headers);
    if (!can_have(wanted.front())) return std::nullopt;
    std::erase_if(wanted, [&](const std::string& name) { return !can_have(name); });
    return wanted;
  }

  [[nodiscard]] DriverPlan no_headers() const {
    return no_driver("cannot build the driver for kernel " + job_.machine.kernel,
                     fmt::format("no repository has `{}`", names(distribution_.headers).front()),
                     "update the system, reboot into its kernel, and run the same command");
  }

  [[nodiscard]] std::string key_for_secure_boot() const {
    return job_.machine.secure_boot == true ? distribution_.module_key : "";
  }

  [[nodiscard]] DriverStep nouveau_step() const {
    return {.id = "nouveau",
            .summary = fmt::format("keep nouveau from loading, with {}", nouveau_file),
            .writes = {{nouveau_file, "blacklist nouveau\noptions nouveau modeset=0\n"}},
            .commands = {{distribution_.initramfs}},
            .needs_reboot = true};
  }

  [[nodiscard]] DriverPlan from_packages(const Offer& offer) const {
    DriverPlan plan{.result = offer.version.first(1)};
    if (const auto& source = state_.non_free_source) {
      plan.steps.push_back({.id = "driver-repository",
                            .summary = "add Debian's non-free packages, with " + source->first,
                            .writes = {{source->first, source->second}}});
    }
    Strings packages = names(offer.package->packages, offer.version);
    DriverStep step{.id = "driver"};
    // A module that the distribution has signed needs nobody at the machine to enrol a key.
    const Strings built = names(offer.package->signed_modules, offer.version);
    bool is_prebuilt = has(packages.front(), "-signed-");
    if (job_.machine.secure_boot == true && !built.empty() && can_have(built.front())) {
      is_prebuilt = true;
      std::ranges::copy_if(built, std::back_inserter(packages),
                           [&](const std::string& name) { return can_have(name); });
    } else if (!is_prebuilt) {
      const auto kernel_headers = headers();
      if (!kernel_headers) return no_headers();
      append(packages, *kernel_headers);
      step.key_to_enrol = key_for_secure_boot();
    }
    step.summary = fmt::format("install driver {} with {}: {}", offer.version.text(),
                               distribution_.manager, join(packages));
    if (job_.machine.secure_boot == true && is_prebuilt) {
      step.summary += " (signed for Secure Boot)";
    }
    if (!knows_offers(state_)) {
      step.advice = "if it knows no such package, " + distribution_.repository;
    }
    if (state_.has_installer_driver) {
      step.summary += ", in place of the one from NVIDIA's installer";
      step.commands.push_back({{"nvidia-uninstall", "--silent"}});
    }
    note_packages(packages, step);
    // The packages blacklist nouveau themselves.
    append(step.commands, manager_.to_install(packages));
    if (packages.front().starts_with("akmod-")) step.commands.push_back({{"akmods", "--force"}});
    step.commands.push_back({distribution_.initramfs});
    plan.steps.push_back(step);
    return plan;
  }

  [[nodiscard]] DriverCommand installer_command(const Version& driver) const {
    DriverCommand command{{"sh", file_mark, "--silent", "--dkms", "--no-x-check"}};
    const bool is_open = prefers_open(driver, job_.machine);
    if (driver.part(0) >= 555) {
      command.arguments.push_back(std::string("--kernel-module-type=") +
                                  (is_open ? "open" : "proprietary"));
    }
    // Until the signing key is enrolled, the installer's test load of the module would fail.
    if (job_.machine.secure_boot == true) command.arguments.emplace_back("--skip-module-load");
    return command;
  }

  [[nodiscard]] DriverPlan from_installer(const Version& driver, const std::string& summary) const {
    const auto file = vendor_file(job_, "driver", driver);
    if (!file) {
      return no_driver(summary, "no package has it, and no hash of NVIDIA's installer is known",
                       "supply it as `artifacts: {driver: {url, sha256}}`");
    }
    if (job_.machine.secure_boot == true && driver.part(0) < 550) {
      return no_driver(summary,
                       "no package has it, and its installer cannot work under Secure Boot",
                       "turn Secure Boot off in the firmware");
    }
    const auto kernel_headers = headers();
    if (!kernel_headers) return no_headers();
    // The installer refuses to run beside nouveau, which only a reboot unloads.
    if (state_.nouveau_loaded) return {.steps = {nouveau_step()}};

    Strings tools = *kernel_headers;
    append(tools, {"dkms", "gcc", "make"});
    DriverStep step = nouveau_step();
    step.id = "driver";
    step.summary = fmt::format(
        "install driver {} with NVIDIA's installer and DKMS, since no package fits", file->version);
    step.file = file;
    note_packages(tools, step);
    step.commands = manager_.to_install(tools);
    append(step.commands, {installer_command(driver), {distribution_.initramfs}});
    if (job_.machine.secure_boot == true) step.key_to_enrol = distribution_.dkms_key;
    step.needs_reboot = false;
    return {.steps = {step}, .result = driver.first(1)};
  }

  [[nodiscard]] std::string rollback_obstacle(const PreviousDriver& previous) const {
    if (previous.was_from_installer) {
      static const std::map<std::string, SuppliedFile> none;
      return vendor_file({job_.machine, job_.catalog, none}, "driver",
                         Version::parse(previous.version))
                 ? ""
                 : "no download of NVIDIA's installer for the earlier driver is known";
    }
    if (previous.packages.empty() && !previous.version.empty()) {
      return "it is not known which packages the earlier driver came in";
    }
    for (const auto& [name, version] : previous.packages) {
      if (manager_.version_mark == nullptr) {
        return distribution_.manager + " keeps no older versions";
      }
      const PackageVersions::value_type package(name, version);
      if (state_.offered && !contains(*state_.offered, package)) {
        return fmt::format("no repository has {} {} any more", name, version);
      }
    }
    return "";
  }

  const DriverJob& job_;
  const LinuxState& state_;
  const Distribution& distribution_;
  const PackageManager& manager_;
};

template <typename Plan>
DriverPlan with_planner(const DriverJob& job, Plan plan) {
  const std::string& name = job.machine.distribution;
  const Distribution* distribution = job.catalog.distribution(name);
  if (distribution != nullptr && package_manager(distribution->manager) != nullptr) {
    return plan(LinuxPlanner(job, *distribution));
  }
  return no_driver("cannot install a driver on this Linux",
                   name.empty() ? "its `distribution` is not known"
                                : fmt::format("the catalog does not know `{}`", name),
                   "install one with the system's own tools");
}

}  // namespace

DriverPlan plan_linux_driver(const DriverJob& job, const Version& driver) {
  return with_planner(job, [&](const LinuxPlanner& planner) { return planner.plan(driver); });
}

DriverPlan plan_linux_rollback(const DriverJob& job, const PreviousDriver& previous) {
  return with_planner(job, [&](const LinuxPlanner& planner) { return planner.rollback(previous); });
}

}  // namespace gpusetup
