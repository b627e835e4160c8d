// One HTTP request. Proxies come from the usual variables, and TLS is always verified.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "platform.h"

namespace gpusetup {

/// What the headers of a successful response say.
struct HttpHead {
  bool resumed = false;               ///< The body continues at the offset that was asked for.
  std::optional<std::uint64_t> size;  ///< Of the whole file.
  bool is_web_page = false;
};

struct HttpRequest {
  std::string url;
  std::uint64_t offset = 0;
  /// How long the server may take to connect, or stay silent. GPUSETUP_HTTP_TIMEOUT overrides it.
  std::chrono::seconds patience{30};
  bool head_only = false;  ///< Use HEAD, which mirrors allow but some public servers do not.
  /// Each callback returns whether to continue the transfer. Stopping is not a failure.
  std::function<bool(const HttpHead&)> on_head;
  std::function<bool(std::string_view)> on_data;
};

struct HttpResult {
  enum class Kind {
    ok,
    unreachable,  ///< Unknown host, no connection, blocked by a proxy, or an untrusted certificate.
    interrupted,  ///< Cut, stalled or overloaded: worth another try.
    refused,      ///< The server wants a login.
    missing,
    bad_offset,
  };
  Kind kind = Kind::ok;
  std::string problem;
  std::chrono::seconds retry_after{0};
  bool timed_out = false;

  [[nodiscard]] bool ok() const { return kind == Kind::ok; }
};

/// The file of trusted certificates that the user's variables name; empty for the system's.
[[nodiscard]] std::string certificate_bundle(const Variables& environment);

[[nodiscard]] HttpResult http_get(const HttpRequest& request, const Variables& environment);

}  // namespace gpusetup
