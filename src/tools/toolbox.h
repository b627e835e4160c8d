#pragma once

#include "tools/uv.h"

namespace gpusetup {

/// Everything that reaches the network or writes to the home on behalf of pinning and installing.
/// Making one touches neither.
struct Toolbox {
  Toolbox(Home in_home, FetchSettings settings, const Catalog& catalog, Progress& report_to)
      : home(std::move(in_home)),
        progress(report_to),
        fetcher(std::move(settings), progress),
        store(home, fetcher, progress),
        micromamba(home, fetcher.settings(), catalog, store),
        uv(home, fetcher.settings(), catalog, micromamba, store, progress) {}

  Home home;
  Progress& progress;
  Fetcher fetcher;
  Store store;
  Micromamba micromamba;
  Uv uv;
};

}  // namespace gpusetup
