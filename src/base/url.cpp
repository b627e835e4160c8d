#include "base/url.h"

#include <curl/curl.h>

#include <algorithm>
#include <memory>

#include "base/text.h"

namespace gpusetup {
namespace {

class ParsedUrl {
 public:
  explicit ParsedUrl(const std::string& url) { set(CURLUPART_URL, url, CURLU_ALLOW_SPACE); }

  void set(CURLUPart part, const std::string& value, unsigned int flags = 0) {
    curl_url_set(handle_.get(), part, value.c_str(), flags);
  }

  [[nodiscard]] std::string get(CURLUPart part, unsigned int flags = 0) const {
    char* text = nullptr;
    if (curl_url_get(handle_.get(), part, &text, flags) != CURLUE_OK) return "";
    const std::unique_ptr<char, void (*)(void*)> owner(text, curl_free);
    return text;
  }

  [[nodiscard]] std::string server() const {
    return get(CURLUPART_SCHEME) + "://" + get(CURLUPART_HOST) + ":" +
           get(CURLUPART_PORT, CURLU_DEFAULT_PORT);
  }

 private:
  std::unique_ptr<CURLU, void (*)(CURLU*)> handle_{curl_url(), curl_url_cleanup};
};

std::string escape_path(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> escaped(
      curl_easy_escape(nullptr, path.data(), static_cast<int>(path.size())), curl_free);
  return replace_all(escaped.get(), "%2F", "/");
}

/// Of what follows "://".
std::string without_login(std::string rest) {
  std::size_t end = std::min(rest.find_first_of("/?#"), rest.size());
  // What looks like a port but is no number is a password that should have been escaped.
  const std::size_t colon = rest.substr(0, end).rfind(':');
  if (colon != std::string::npos && !has(rest.substr(0, end), "@") && !rest.starts_with('[') &&
      !parse_number(rest.substr(colon + 1, end - colon - 1))) {
    end = rest.size();
  }
  rest.erase(0, rest.substr(0, end).rfind('@') + 1);
  // conda's token.
  if (const std::size_t path = rest.find('/');
      path != std::string::npos && rest.compare(path, 3, "/t/") == 0) {
    rest.erase(path, rest.find_first_of("/?#", path + 3) - path);
  }
  return rest;
}

/// Signed addresses carry their secret in the query.
std::string without_secret_parameters(std::string rest) {
  for (std::size_t at = rest.find('?'); at < rest.size(); at = rest.find('&', at + 1)) {
    const std::size_t equals = rest.find_first_of("=&", at + 1);
    if (equals == std::string::npos || rest[equals] == '&') continue;
    const std::string name = lower(rest.substr(at, equals - at));
    for (const char* word : {"token", "sig", "key", "secret", "pass", "auth", "credential"}) {
      if (has(name, word)) rest.erase(equals + 1, rest.find_first_of("&#", equals) - equals - 1);
    }
  }
  return rest;
}

}  // namespace

bool is_web_address(const std::string& text) {
  const std::string start = lower(text.substr(0, 8));
  return start.starts_with("http://") || start.starts_with("https://");
}

std::string file_url(const std::filesystem::path& absolute_path) {
  // A drive's colon is left as it is, and a share, //host/name, goes whole into the URL's path.
  const std::string path = absolute_path.generic_string();
  if (path.starts_with('/')) return "file://" + escape_path(path);
  return "file:///" + path.substr(0, 2) + escape_path(path.substr(2));
}

std::optional<std::filesystem::path> local_path(const std::string& url) {
  if (!url.starts_with("file:")) return std::nullopt;
  return std::filesystem::path(ParsedUrl(url).get(CURLUPART_PATH, CURLU_URLDECODE))
      .make_preferred();
}

std::string join_url(const std::string& base, const std::string& path) {
  return base + (base.ends_with('/') ? "" : "/") + escape_path(path);
}

std::string url_file_name(const std::string& url) {
  const std::string path = ParsedUrl(url).get(CURLUPART_PATH, CURLU_URLDECODE);
  std::string name = path.substr(path.find_last_of("/\\") + 1);
  return name == "." || name == ".." ? "" : name;
}

std::string url_host(const std::string& url) { return ParsedUrl(url).get(CURLUPART_HOST); }

std::string without_credentials(const std::string& text) {
  std::string result = text;
  for (std::size_t at = result.find("://"); at != std::string::npos; at = result.find("://", at)) {
    at += 3;
    const std::size_t size = result.find_first_of(" \t\r\n\"`", at) - at;
    result.replace(at, size, without_secret_parameters(without_login(result.substr(at, size))));
  }
  return result;
}

std::string with_credentials_of(const std::string& index, const std::string& url) {
  const ParsedUrl source(index);
  ParsedUrl target(url);
  if (source.get(CURLUPART_USER).empty() || source.server() != target.server()) return url;
  target.set(CURLUPART_USER, source.get(CURLUPART_USER));
  target.set(CURLUPART_PASSWORD, source.get(CURLUPART_PASSWORD));
  return target.get(CURLUPART_URL);
}

}  // namespace gpusetup
