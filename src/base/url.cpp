#include "base/url.h"

#include <curl/curl.h>

#include <memory>

#include "base/text.h"

namespace gpusetup {
namespace {

class ParsedUrl {
 public:
  explicit ParsedUrl(const std::string& url) {
    set(CURLUPART_URL, with_escaped_logins(url), CURLU_ALLOW_SPACE);
  }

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

std::string with_credentials_of(const std::string& index, const std::string& url) {
  const ParsedUrl source(index);
  ParsedUrl target(url);
  if (source.get(CURLUPART_USER).empty() || source.server() != target.server()) return url;
  target.set(CURLUPART_USER, source.get(CURLUPART_USER));
  target.set(CURLUPART_PASSWORD, source.get(CURLUPART_PASSWORD));
  return target.get(CURLUPART_URL);
}

}  // namespace gpusetup
