#include "install/background_downloads.h"

#include <set>

#include "base/parallel.h"
#include "platform.h"

namespace gpusetup {

BackgroundDownloads::~BackgroundDownloads() {
  if (archives_.valid()) tools_.fetcher.cancel();
}

void BackgroundDownloads::start(const std::vector<Artifact>& files,
                                const Store::ChooseCheck& integrity) {
  // By hash, so that a file of both kinds is not fetched twice at once.
  std::set<std::string> for_tools;
  for (const Artifact& file : files) {
    if (unpacked_as(file) == Layout::none) for_tools.insert(file.digest.hex);
  }
  std::vector<Artifact> first;
  std::vector<Artifact> later;
  for (const Artifact& file : files) {
    (for_tools.contains(file.digest.hex) ? first : later).push_back(file);
  }
  if (first.empty() || later.empty()) return tools_.store.acquire(files, integrity);
  archives_ = std::async(in_background, [this, later, integrity] {
    // Decoders fill every core, and would starve micromamba, which the later steps wait for.
    platform::lower_thread_priority();
    tools_.store.acquire(later, integrity);
  });
  tools_.store.acquire(first, integrity);
}

void BackgroundDownloads::wait_for_archives() {
  if (archives_.valid()) archives_.get();
}

}  // namespace gpusetup
