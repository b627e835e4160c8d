#include "catalog/extrapolate.h"

#include <algorithm>

#include "base/collections.h"

namespace gpusetup {
namespace {

VersionRange from_on(const VersionRange& range) {
  return range.from() ? VersionRange::parse(">=" + range.from()->text()).value_or(range) : range;
}

/// Adds a changed copy of each release that has the model's version.
template <typename Row, typename Change>
void add_copies(std::vector<Row>& releases, const Version& model, const Version& version,
                Change change) {
  std::vector<Row> copies;
  for (const Row& release : releases) {
    if (release.version != model) continue;
    Row copy = release;
    copy.version = version;
    copy.modelled_on = model;
    change(copy);
    copies.push_back(std::move(copy));
  }
  const auto place =
      std::ranges::find_if(releases, [&](const Row& release) { return release.version < version; });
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

void open_upper_limits(Release& build, const Catalog& catalog) {
  for (const PythonRelease& python : catalog.pythons) {
    if (!build.pythons.empty() && python.version > build.pythons.front()) {
      add_once(build.pythons, python.version);
    }
  }
  build.cuda_untested = from_on(build.cuda_untested.value_or(build.accepts("cuda")));
  for (Dependency& dependency : build.dependencies) {
    if (dependency.component != "cuda") dependency.versions = from_on(dependency.versions);
  }
  if (!build.needs.sass.empty()) add_once(build.needs.ptx, build.needs.sass.back());
  build.requirements.clear();
}

void add_framework(Catalog& catalog, const std::string& name, const Version& model,
                   const Version& version, const std::string& tag) {
  const auto tagged_cuda = cuda_of_build(tag);
  const bool tag_is_new =
      tagged_cuda && std::ranges::none_of(catalog.releases_of(name), [&](auto& build) {
        return build.version == model && build.build == tag;
      });
  add_copies(catalog.releases.at(name).edit(), model, version, [&](Release& build) {
    build.versions = VersionRange(version);
    if (tag_is_new && build.uses_gpu) {
      build.index = replace_all(build.index, build.build, tag);
      build.build = tag;
      build.cuda_untested.reset();
      for (Dependency& dependency : build.dependencies) {
        dependency.versions =
            dependency.component == "cuda" ? VersionRange(*tagged_cuda) : VersionRange();
      }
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

  if (component == "python") add_all(catalog.pythons);
  add_all(catalog.releases_of(component));
  return versions;
}

bool knows(const Catalog& catalog, const std::string& component, const VersionRange& range) {
  if (component == "cuda") {
    return std::ranges::any_of(catalog.cuda, [&](const auto& cuda) { return cuda.is_in(range); });
  }
  if (component == "python") {
    return std::ranges::any_of(known_versions(catalog, component),
                               [&](const Version& version) { return range.admits(version); });
  }
  return std::ranges::any_of(catalog.releases_of(component),
                             [&](const Release& build) { return range.overlaps(build.versions); });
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
  } else if (catalog.library(component) != nullptr) {
    add_copies(catalog.releases.at(component).edit(), *model, line, [&](Release& library) {
      library.versions = VersionRange(line);
      library.newest = typed;
      if (line.part(0) == model->part(0)) return;
      for (Dependency& dependency : library.dependencies) {
        dependency.versions = from_on(dependency.versions);
      }
    });
  } else if (component == "python") {
    add_copies(catalog.pythons, *model, line,
               [](PythonRelease& python) { python.settled = false; });
  } else {
    add_framework(catalog, component, *model, version, build);
  }
}

}  // namespace gpusetup
