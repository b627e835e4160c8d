#pragma once
#include "base/files.h"
#include "tools/sources.h"

namespace gpusetup {

/// Everything that reaches the network or writes to the home on behalf of pinning and installing.
/// Constructing a Toolbox does neither.
struct Toolbox final : Sources {
  Toolbox(Home in_home, FetchSettings settings, const Catalog& known, Progress& report_to)
      : home(std::move(in_home)),
        catalog(known),
        progress(report_to),
        fetcher(std::move(settings), progress),
        store(home, fetcher, progress),
        micromamba(home, fetcher.settings(), catalog, store),
        uv(home, fetcher.settings(), catalog, micromamba, store, progress) {}

  HttpResult locate(Artifact& file) override { return fetcher.locate(file); }
  HttpResult read(const std::string& url, std::string& document) override {
    return fetcher.read(url, document);
  }
  std::filesystem::path download(const Artifact& file) override { return fetcher.fetch(file); }
  Digest download_unpinned(const std::string& url) override {
    return fetcher.fetch_unpinned(url, [](const fs::path& /*file*/, const Digest& /*digest*/) {});
  }
  Solution solve_conda(const CondaQuery& query, const Machine& machine) override {
    return micromamba.solve(query, machine);
  }
  Solution solve_wheels(const WheelQuery& query, const Machine& machine) override {
    return uv.solve(query, machine);
  }
  Artifact fetch_repository(const GitAddress& address, std::optional<Date> as_of,
                            const std::vector<Artifact>& earlier) override;
  std::filesystem::path unpack_source(const Artifact& file) override;
  std::string conda_channel() override { return micromamba.channel_address(); }
  [[nodiscard]] const FetchSettings& settings() const override { return fetcher.settings(); }

  Home home;
  const Catalog& catalog;
  Progress& progress;
  Fetcher fetcher;
  Store store;
  Micromamba micromamba;
  Uv uv;

 private:
  std::optional<ScratchFolder> unpacked_;
  std::map<std::string, Artifact> repositories_;
};

}  // namespace gpusetup
