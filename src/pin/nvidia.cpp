#include <fmt/core.h>

#include <algorithm>

#include "base/collections.h"
#include "base/url.h"
#include "pin/manifest.h"
#include "pin/parts.h"

namespace gpusetup {
namespace {

using Answer = SourceAnswer::Kind;

SourceAnswer from_failure(const std::string& url, const HttpResult& result) {
  return {result.kind == HttpResult::Kind::missing ? Answer::lacks_release : Answer::unreachable,
          fmt::format("{}: {}", url, result.problem)};
}

[[noreturn]] void ask_for_account(const Artifact& file, const HttpResult& result,
                                  const StackRequest& request, const Sources& sources) {
  fail(Exit::download,
       {.code = "account-needed",
        .summary = fmt::format("NVIDIA wants an account for `{}`", file.file_name),
        .cause = fmt::format("{}: {}", file.url, result.problem),
        .remedy = fmt::format("sign in at {}, download `{}` and put it in the folder `{}`; then "
                              "run the same command. Or use `--source conda-forge`",
                              request.catalog.addresses.at(file.name + "-page"), file.file_name,
                              sources.settings().folder.string())});
}

class NvidiaPinner {
 public:
  NvidiaPinner(const StackRequest& request, const CudaRelease& cuda, Sources& sources)
      : request_(request), cuda_(cuda), sources_(sources) {}

  SourceAnswer pin(Part& toolkit) {
    for (const Artifact& drafted : toolkit.artifacts) {
      if (is_open_zlibwapi(drafted)) {
        pinned_.push_back(drafted);
        continue;
      }
      SourceAnswer answer = drafted.is_known() ? add(drafted) : add_from_manifest(drafted);
      if (answer.kind != Answer::pinned) return answer;
    }
    toolkit.artifacts = pinned_;
    for (const Artifact& file : pinned_) {
      for (const Library& library : request_.catalog.libraries) {
        if ((file.name == library.name || file.name == library.nvidia) && !file.version.empty() &&
            toolkit.versions.contains(library.name)) {
          toolkit.versions[library.name] = file.version;
        }
      }
    }
    return {};
  }

 private:
  SourceAnswer add(Artifact file) {
    // Once the server has answered, only libraries and files of unknown size are looked up.
    const bool is_asked_for =
        !reached_server_ || request_.catalog.library(file.name) != nullptr || !file.size;
    const HttpResult result = is_asked_for ? sources_.locate(file) : HttpResult();
    if (result.ok() || request_.recipe.artifacts.contains(file.name)) {
      reached_server_ = result.ok() && sources_.settings().mirror.empty();
      pinned_.push_back(std::move(file));
      return {};
    }
    // The catalog lists a sign-in page for files that need a login. Any other refusal comes from a
    // proxy or a firewall.
    if (result.kind == HttpResult::Kind::refused &&
        request_.catalog.addresses.contains(file.name + "-page")) {
      ask_for_account(file, result, request_, sources_);
    }
    return from_failure(file.url, result);
  }

  SourceAnswer add_from_manifest(const Artifact& placeholder) {
    const Library* library = request_.catalog.library(placeholder.name);
    const std::string base = value_of(request_.catalog.addresses,
                                      (library != nullptr ? library->name : "cuda") + "-archives");
    const Version release = library != nullptr
                                ? Version::parse(placeholder.version).value_or(Version())
                                : cuda_.version;
    const std::string url = join_url(base, fmt::format("redistrib_{}.{}.{}.json", release.part(0),
                                                       release.part(1), release.part(2)));
    if (SourceAnswer answer = load_manifest(base, url); answer.kind != Answer::pinned) {
      return answer;
    }

    const Strings entries = library != nullptr
                                ? Strings{library->nvidia}
                                : request_.catalog.component(placeholder.name)->nvidia;
    bool found = false;
    for (const Artifact& archive : manifests_[url]) {
      if (!contains(entries, archive.name)) continue;
      found = true;
      if (std::ranges::count(pinned_, archive.name, &Artifact::name) > 0) continue;
      if (SourceAnswer answer = add(archive); answer.kind != Answer::pinned) return answer;
    }
    if (found) return {};
    return {Answer::lacks_release, fmt::format("{} lists no {}", url, placeholder.name)};
  }

  SourceAnswer load_manifest(const std::string& base, const std::string& url) {
    if (manifests_.contains(url)) return {};
    std::string document;
    if (const HttpResult result = sources_.read(url, document); !result.ok()) {
      return from_failure(url, result);
    }
    const auto archives =
        read_manifest(document, {base, request_.machine.platform(), cuda_.version.part(0)});
    if (!archives) return {Answer::unreachable, url + ": the answer is not a manifest"};
    manifests_[url] = *archives;
    return {};
  }

  const StackRequest& request_;
  const CudaRelease& cuda_;
  Sources& sources_;
  std::map<std::string, std::vector<Artifact>> manifests_;
  std::vector<Artifact> pinned_;
  bool reached_server_ = false;
};

}  // namespace

SourceAnswer pin_from_nvidia(const StackRequest& request, const Resolution& resolution,
                             Sources& sources, Part& toolkit) {
  if (!toolkit.omission.empty()) return {Answer::lacks_release, toolkit.omission};
  return NvidiaPinner(request, *resolution.stack.cuda, sources).pin(toolkit);
}

void pin_samples(const StackRequest& request, Sources& sources, Part& samples) {
  Artifact& archive = samples.artifacts.front();
  const bool keeps_off = request.source == conda_source;
  if (keeps_off) archive.url.clear();  // A mirror may still have it.
  const HttpResult result = sources.locate(archive);
  if (result.ok()) return;
  samples = {
      .name = Part::samples,
      .request = samples.request,
      .state = Part::State::unreachable,
      .omission = std::string(samples_not_downloaded) + ": " +
                  (keeps_off ? "`--source conda-forge` does not contact NVIDIA's repository"
                             : fmt::format("{}: {}", url_host(archive.url), result.problem))};
}

}  // namespace gpusetup
