#include "workflow/custom_wheel.h"

#include <fmt/core.h>

#include "base/collections.h"
#include "base/files.h"
#include "base/url.h"
#include "lock/lock.h"
#include "wheel/custom_build.h"

namespace gpusetup {
namespace {

/// The digest that this address had when the installed stack was made from it.
Digest installed_digest(Context& context, const Recipe& recipe, const std::string& url) {
  if (recipe.name.empty() || context.settings.upgrade) return {};
  const auto current = Stacks(context.home()).current(recipe.name);
  const auto lock = current ? load_lock(current->lock_file()) : std::nullopt;
  for (const Artifact& file : lock ? (*lock)[Part::wheels].artifacts : std::vector<Artifact>()) {
    if (file.url == without_credentials(url)) return file.digest;
  }
  return {};
}

/// The wheel's local path. Nothing if it needs a download and the network may not be used.
std::optional<fs::path> find_file(Context& context, const Recipe& recipe, SuppliedFile& wheel,
                                  Network network, Findings& findings) {
  if (auto path = local_path(wheel.url)) {
    if (wheel.digest.hex.empty()) wheel.digest = hash_file(*path);
    return path;
  }
  Fetcher& fetcher = context.tools().fetcher;
  if (wheel.digest.hex.empty()) wheel.digest = installed_digest(context, recipe, wheel.url);
  if (wheel.digest.hex.empty() && network == Network::yes) {
    wheel.digest =
        fetcher.fetch_unpinned(wheel.url, [&](const fs::path& /*file*/, const Digest& digest) {
          Finding unpinned{
              .code = "wheel-unpinned",
              .summary = "the recipe gives no hash for its wheel",
              .cause = "nothing shows that the file which came is the one that you mean",
              .remedy =
                  fmt::format("if it is, add `#sha256={}` to the end of its address", digest.hex)};
          if (!contains(context.settings.allowed, unpinned.code)) fail(Exit::download, unpinned);
          unpinned.severity = Severity::warning;
          findings.push_back(unpinned);
        });
  }
  const Artifact file{
      .file_name = url_file_name(wheel.url), .url = wheel.url, .digest = wheel.digest};
  if (network == Network::yes) return fetcher.fetch(file);
  return file.is_known() && fs::exists(fetcher.path_of(file)) ? std::optional(fetcher.path_of(file))
                                                              : std::nullopt;
}

}  // namespace

Findings adopt_custom_wheel(Context& context, Recipe& recipe, const Machine& machine,
                            Network network, Catalog& catalog) {
  if (!recipe.wheel) return {};
  const std::string file_name = url_file_name(recipe.wheel->url);
  const WheelName name = WheelName::parse(file_name).value_or(WheelName());
  check_wheel_platform(name, machine);

  Findings findings;
  std::optional<CudaNeeds> needs;
  try {
    if (const auto file = find_file(context, recipe, *recipe.wheel, network, findings)) {
      needs = read_cuda_needs(*file);
    }
  } catch (const BadArchive& error) {
    fail(Exit::bad_input,
         {.code = "bad-wheel",
          .summary = fmt::format("`{}` is not a wheel", file_name),
          .cause = error.what(),
          .remedy = "download it again; the address of a page about a file gives that page"});
  }
  append(findings, add_custom_build(name, needs, recipe.uses_gpu, machine, catalog));
  return findings;
}

}  // namespace gpusetup
