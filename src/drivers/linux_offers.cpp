#include "drivers/linux_offers.h"

#include <algorithm>

#include "base/collections.h"

namespace gpusetup {
namespace {

bool suits_module(bool is_open, const Machine& machine) {
  // The open module drives Turing and later. Blackwell and later have no other.
  return std::ranges::all_of(machine.known_gpus(), [&](const Gpu& gpu) {
    if (!gpu.capability) return is_open;  // A card that the catalog lacks is taken to be new.
    return is_open ? gpu.capability >= Version({7, 5}) : gpu.capability < Version({10, 0});
  });
}

std::vector<Offer> offers_of(const DriverPackage& package, const DriverJob& job) {
  std::vector<Offer> offers;
  if (!knows_offers(job.state)) {
    const Version release = Version::leading(job.machine.os_version).value_or(Version());
    if (!package.releases.admits(release)) return offers;
    for (const Version& branch : package.expected) offers.push_back({branch, &package});
    return offers;
  }
  for (const auto& [name, text] : *job.state.offered) {
    // Ubuntu keeps an old branch's name as an empty package, with a newer branch's version.
    const auto version = upstream_version(text);
    if (version && package.branches.admits(*version) &&
        name == package_name(package.packages.front(), *version, job.machine)) {
      offers.push_back({*version, &package});
    }
  }
  return offers;
}

}  // namespace

bool prefers_open(const Version& driver, const Machine& machine) {
  return suits_module(true, machine) && (driver.part(0) >= 560 || !suits_module(false, machine));
}

std::vector<Offer> package_offers(const DriverJob& job, bool all) {
  std::vector<Offer> offers;
  const Distribution* distribution = job.catalog.distribution(job.machine.distribution);
  for (const DriverPackage& package : job.catalog.driver_packages) {
    const bool suits =
        package.module == "either" || suits_module(package.module == "open", job.machine);
    if (distribution != nullptr && package.family == distribution->family && (suits || all)) {
      append(offers, offers_of(package, job));
    }
  }
  std::ranges::stable_sort(offers, std::greater(), [&](const Offer& offer) {
    const bool is_open = offer.package->module == "open";
    return std::pair(offer.version, is_open == prefers_open(offer.version, job.machine));
  });
  return offers;
}

}  // namespace gpusetup
