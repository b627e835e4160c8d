#include "draft/index_addresses.h"

#include "base/url.h"

namespace gpusetup {
namespace {

/// The address up to the slash after its server.
std::string server_of(const std::string& url) {
  const std::size_t scheme = url.find("://");
  return scheme == std::string::npos ? "" : url.substr(0, url.find('/', scheme + 3)) + "/";
}

}  // namespace

std::string build_tag_of(const std::string& url) {
  constexpr std::size_t last_few = 3;
  const Strings folders = split(
      replace_all(url.substr(server_of(url).size() - (server_of(url).empty() ? 0 : 1)), "%2B", "+"),
      "/");
  for (std::size_t index = folders.size() - std::min(folders.size(), last_few);
       index < folders.size(); ++index) {
    const Strings words = split(replace_all(folders[index], ".html", ""), "+");
    if (!words.empty() && (words.back() == "cpu" || cuda_of_build(words.back()))) {
      return words.back();
    }
  }
  return "";
}

bool is_pytorchs_address(const std::string& url, const Catalog& catalog) {
  return std::ranges::any_of(catalog.releases_of("pytorch"), [&](const Release& build) {
    return !build.index.empty() && url.starts_with(build.index.substr(0, build.index.rfind('/')));
  });
}

bool names_makers_index(const std::string& text, const Catalog& catalog) {
  const auto is_named = [&](const Release& release) {
    const std::string server =
        server_of(release.index.empty() ? release.find_links : release.index);
    return !server.empty() && has(text, server);
  };
  return std::ranges::any_of(catalog.packages.releases, is_named) ||
         std::ranges::any_of(framework_names(), [&](const std::string& framework) {
           return std::ranges::any_of(catalog.releases_of(framework), is_named);
         });
}

}  // namespace gpusetup
