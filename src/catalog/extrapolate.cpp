#include "catalog/extrapolate.h"

#include <algorithm>

#include "base/collections.h"

namespace gpusetup {
namespace {

VersionRange from_on(const VersionRange& range) {
  return range.from() ? VersionRange::parse(">=" + range.from()->text()).value_or(range) : range;
}

/// Adds a changed copy of each release that has the model's version.
template <typename Release, typename Change>
void add_copies(std::vector<Release>& releases, const Version& model, const Version& version,
                Change change) {
  std::vector<Release> copies;
  for (const Release& release : releases) {
    if (release.version != model) continue;
    Release copy = release;
    copy.version = version;
    copy.modelled_on = model;
    change(copy);
    copies.push_back(std::move(copy));
  }
  const auto place = std::ranges::find_if(
      releases, [&](const Release& release) { return release.version < version; });
  releases.insert(place, copies.begin(), copies.end());
}

void add_cuda(Catalog& catalog, const Version& model, const Version& version) {
  add_copies(catalog.cuda.edit(), model, version, [&](CudaRelease& cuda) {
    cuda.nvcc.reset();
    if (version.line() == model.line()) return;
    cuda.gcc.max.reset();
    cuda.msvc.max.reset();
    if (version.part(0) != model.part(0)) cuda.sonames = cuda.dlls = {};
  });
}

void open_upper_limits(FrameworkBuild& build, const Catalog& catalog) {
  for (const PythonRelease& python : catalog.pythons) {
    if (!build.pythons.empty() && python.version > build.pythons.front()) {
      add_once(build.pythons, python.version);
    }
  }
  build.cuda_untested = from_on(build.cuda_untested.value_or(build.cuda));
  build.cudnn = from_on(build.cudnn);
  if (!build.sass.empty()) add_once(build.ptx, build.sass.back());
  build.requirements.clear();
}

void add_framework(Catalog& catalog, const std::string& name, const Version& model,
                   const Version& version, const std::string& tag) {
  const auto tagged_cuda = cuda_of_build(tag);
  const bool tag_is_new =
      tagged_cuda && std::ranges::none_of(catalog.builds_of(name), [&](auto& build) {
        return build.version == model && build.build == tag;
      });
  add_copies(catalog.frameworks.at(name).edit(), model, version, [&](FrameworkBuild& build) {
    build.releases = VersionRange(version);
    if (tag_is_new && build.uses_gpu) {
      build.index = replace_all(build.index, build.build, tag);
      build.build = tag;
      build.cuda = VersionRange(*tagged_cuda);
      build.cuda_untested.reset();
      build.cudnn = {};
    }
    open_upper_limits(build, catalog);
  });
  if (tag_is_new) extrapolate(catalog, "cuda", VersionRange(*tagged_cuda), "");
}

}  // namespace

std::vector<Version> known_versions(const Catalog& catalog, const std::string& component) {
  std::vector<Version> versions;
  const auto add_all = [&](const auto& releases) {
    for (const auto& release : releases) versions.push_back(release.version);
  };
  if (component == "cuda") add_all(catalog.cuda);
  if (component == "cudnn") add_all(catalog.cudnn);
  if (component == "python") add_all(catalog.pythons);
  add_all(catalog.builds_of(component));
  return versions;
}

bool knows(const Catalog& catalog, const std::string& component, const VersionRange& range) {
  if (component == "cuda") {
    return std::ranges::any_of(catalog.cuda, [&](const auto& cuda) { return cuda.is_in(range); });
  }
  if (!contains(framework_names(), component)) {
    return std::ranges::any_of(known_versions(catalog, component),
                               [&](const Version& version) { return range.admits(version); });
  }
  return std::ranges::any_of(catalog.builds_of(component), [&](const FrameworkBuild& build) {
    return range.overlaps(build.releases);
  });
}

std::optional<Version> model_for(const Catalog& catalog, const std::string& component,
                                 const Version& version) {
  const std::vector<Version> known = known_versions(catalog, component);
  for (const std::size_t shared_parts : {2U, 1U, 0U}) {
    const auto newest = std::ranges::find_if(known, [&](const Version& release) {
      return release.first(shared_parts) == version.first(shared_parts);
    });
    if (newest == known.end()) continue;
    // Within a minor line any number will do: people quote the build of one library.
    return shared_parts == 2 || version > *newest ? std::optional(*newest) : std::nullopt;
  }
  return std::nullopt;
}

void extrapolate(Catalog& catalog, const std::string& component, const VersionRange& range,
                 const std::string& build) {
  if (!range.from() || knows(catalog, component, range)) return;
  const auto model = model_for(catalog, component, *range.from());
  if (!model) return;
  const Version& typed = *range.from();
  const Version line({typed.part(0), typed.part(1)});
  const Version version = typed.size() > 2 && model->size() > 2 ? typed : line;
  if (component == "cuda") {
    add_cuda(catalog, *model, version);
  } else if (component == "cudnn") {
    add_copies(catalog.cudnn.edit(), *model, line, [&](CudnnRelease& cudnn) {
      cudnn.newest = typed;
      if (line.part(0) != model->part(0)) cudnn.cuda = from_on(cudnn.cuda);
    });
  } else if (component == "python") {
    add_copies(catalog.pythons, *model, line,
               [](PythonRelease& python) { python.settled = false; });
  } else {
    add_framework(catalog, component, *model, version, build);
  }
}

}  // namespace gpusetup
