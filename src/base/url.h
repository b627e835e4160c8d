#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/secrets.h"

namespace gpusetup {

[[nodiscard]] bool is_web_address(const std::string& text);
[[nodiscard]] std::string file_url(const std::filesystem::path& absolute_path);
/// The path that a file: URL names; nothing for any other address.
[[nodiscard]] std::optional<std::filesystem::path> local_path(const std::string& url);

/// `base`, a slash and `path`, with the characters of `path` that a URL cannot hold escaped.
[[nodiscard]] std::string join_url(const std::string& base, const std::string& path);
/// The last part of the URL's path, unescaped; empty if that could not name a file.
[[nodiscard]] std::string url_file_name(const std::string& url);
[[nodiscard]] std::string url_host(const std::string& url);

/// `url` with the user name and password of `index`, if the two are on the same server.
[[nodiscard]] std::string with_credentials_of(const std::string& index, const std::string& url);

}  // namespace gpusetup
