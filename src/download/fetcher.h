#pragma once

#include <atomic>
#include <filesystem>

#include "base/artifact.h"
#include "base/progress.h"
#include "base/text.h"
#include "download/http.h"

namespace gpusetup {

class StreamingUnpacker;

struct FetchSettings {
  std::filesystem::path folder;  ///< Holds `<hash>/<file name>`, and so is a mirror itself.
  std::string mirror;            ///< A folder or a URL; empty for none.
  bool offline = false;          ///< Only the mirror may be reached.
  Variables environment;
  std::filesystem::path scratch;
};

/// Gets files by hash: from its own folder, then the mirror, then their address.
class Fetcher {
 public:
  Fetcher(FetchSettings settings, Progress& progress)
      : settings_(std::move(settings)), progress_(progress) {}

  [[nodiscard]] const FetchSettings& settings() const { return settings_; }
  [[nodiscard]] std::filesystem::path path_of(const Artifact& artifact) const;

  /// The file, checked against its digest; or a failure with exit code 4. Different files may be
  /// fetched from several threads at once.
  std::filesystem::path fetch(const Artifact& artifact);
  std::filesystem::path fetch(const Artifact& artifact, StreamingUnpacker& unpacker);
  /// Downloads a file whose digest nobody has given, and returns that. `fetch` then has the file,
  /// unless `vouch` throws, in which case nothing is kept.
  using Vouch = std::function<void(const std::filesystem::path&, const Digest&)>;
  [[nodiscard]] Digest fetch_unpinned(const std::string& url, const Vouch& vouch);
  /// Makes fetches throw Cancelled, keeping what they have.
  void cancel() { cancelled_ = true; }

  // These two are for choosing a source, and so give up on a server within seconds.

  /// Asks whether the file can be had, and fills in its size.
  [[nodiscard]] HttpResult locate(Artifact& artifact) const;
  /// Reads a small document that has no digest, such as a manifest.
  [[nodiscard]] HttpResult read(const std::string& url, std::string& document) const;

 private:
  [[nodiscard]] Strings addresses(const Artifact& artifact) const;
  [[nodiscard]] bool is_mirror(const std::string& address) const;
  [[nodiscard]] HttpResult get(const HttpRequest& request) const;
  [[nodiscard]] HttpResult transfer(const std::string& address, const Artifact& artifact,
                                    const std::filesystem::path& partial, Digest& received,
                                    StreamingUnpacker& unpacker);
  /// Leaves the file at `partial` if it gets a whole one that can be right.
  [[nodiscard]] HttpResult download(const std::string& address, const Artifact& artifact,
                                    const std::filesystem::path& partial, Digest& received,
                                    StreamingUnpacker& unpacker);
  /// As `get`, but asks an overloaded server again.
  [[nodiscard]] HttpResult ask(const HttpRequest& request) const;
  void back_off(const std::string& subject, const HttpResult& result, int failures) const;

  FetchSettings settings_;
  Progress& progress_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace gpusetup
