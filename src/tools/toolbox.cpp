#include "tools/toolbox.h"

#include "archive/unpack.h"
#include "base/secrets.h"

namespace gpusetup {

Artifact Toolbox::fetch_repository(const GitAddress& address, std::optional<Date> as_of,
                                   const std::vector<Artifact>& earlier) {
  for (const Artifact& file : earlier) {
    if (!file.url.starts_with("git+") || !store.can_have(file)) continue;
    GitAddress old = GitAddress::parse(file.url);
    old.revision = old.asked;
    if (without_credentials(old.text()) == without_credentials(address.text())) return file;
  }
  const auto [entry, is_new] = repositories_.try_emplace(address.text());
  if (is_new || !entry->second.is_known()) {
    progress.say("fetching " + without_credentials(address.repository));
    entry->second = archive_repository(address, as_of, home, fetcher);
  }
  return entry->second;
}

fs::path Toolbox::unpack_source(const Artifact& file) {
  if (!unpacked_) unpacked_.emplace(home.scratch());
  fs::path folder = unpacked_->path() / file.digest.hex.substr(0, 16);
  if (!fs::exists(folder)) {
    (void)unpack(fetcher.fetch(file), is_wheel(file) ? Layout::wheel : Layout::rooted, folder,
                 progress);
  }
  return folder;
}

}  // namespace gpusetup
