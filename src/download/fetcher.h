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
  std::filesystem::path folder;  ///< Holds `<hash>/<file name>`, so it can serve as a mirror.
  std::string mirror;            ///< A folder or a URL; empty for none.
  bool offline = false;          ///< Only the mirror may be reached.
  Variables environment;
  std::filesystem::path scratch;
};

/// Gets files by hash: from the download folder, else the mirror, else the file's own URL.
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
  /// Downloads a file that has no known digest, and returns its digest. The file is kept for
  /// `fetch` unless `vouch`, the caller's own check of it, throws.
  using Vouch = std::function<void(const std::filesystem::path&, const Digest&)>;
  [[nodiscard]] Digest fetch_unpinned(const std::string& url, const Vouch& vouch);
  /// Makes fetches throw Cancelled. Their partial files are kept, to be resumed.
  void cancel() { cancelled_ = true; }

  // `locate` and `read` are for choosing a source, and so give up on a server within seconds.

  /// Checks whether the file is available, and fills in its size.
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
  /// Downloads from one address, with retries. A complete file with the wrong hash is deleted.
  [[nodiscard]] HttpResult download(const std::string& address, const Artifact& artifact,
                                    const std::filesystem::path& partial, Digest& received,
                                    StreamingUnpacker& unpacker);
  /// As `get`, but retries if the server is overloaded or the connection is cut.
  [[nodiscard]] HttpResult ask(const HttpRequest& request) const;
  void back_off(const std::string& subject, const HttpResult& result, int failures) const;

  FetchSettings settings_;
  Progress& progress_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace gpusetup
