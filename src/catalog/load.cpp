#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "base/collections.h"
#include "base/embedded.h"
#include "base/files.h"
#include "base/finding.h"
#include "catalog/catalog.h"
#include "catalog/table.h"

namespace gpusetup {
namespace {

constexpr std::uintmax_t max_table_bytes = std::uintmax_t{16} << 20;

Platforms read_platforms(const TableRow& row) { return {row.list("os"), row.list("arch")}; }

CompilerLimit read_limit(const TableRow& row, const std::string& compiler) {
  const auto max = row.optional_version(compiler + "_max");
  const auto best = row.optional_version(compiler + "_best");
  return {max, best ? best : max};
}

std::map<std::string, std::string> read_suffixes(const TableRow& row, const char* column) {
  std::map<std::string, std::string> suffixes;
  for (const std::string& item : row.list(column)) {
    const Strings pair = split(item, "=");
    if (pair.size() != 2) row.refuse(column, "items such as `cublas=12`");
    suffixes[pair[0]] = pair[1];
  }
  return suffixes;
}

CudaRelease read_cuda(const TableRow& row) {
  CudaRelease cuda{
      .version = row.version("version"),
      .nvcc = row.optional_version("nvcc"),
      .platforms = read_platforms(row),
      .has_archives = row.flag("archives"),
      .driver = {row.optional_version("linux_driver"), row.optional_version("windows_driver")},
      .compatible_driver = {row.optional_version("linux_compat"),
                            row.optional_version("windows_compat")},
      .targets = row.versions("targets"),
      .gcc = read_limit(row, "gcc"),
      .msvc = read_limit(row, "msvc"),
      .xcode = read_limit(row, "xcode"),
      .msvc_min = row.optional_version("msvc_min"),
      .macos_max = row.optional_version("macos_max"),
      .glibc = row.optional_version("glibc"),
      .glibc_compile = row.optional_version("glibc_compile"),
      .sonames = read_suffixes(row, "sonames"),
      .dlls = read_suffixes(row, "dlls")};
  std::sort(cuda.targets.begin(), cuda.targets.end());
  return cuda;
}

CudnnRelease read_cudnn(const TableRow& row) {
  return {.version = row.version("version"),
          .cuda = row.range("cuda"),
          .newest = row.optional_version("newest"),
          .has_manifest = row.flag("manifest"),
          .sm_min = row.optional_version("sm_min"),
          .sm_max = row.optional_version("sm_max"),
          .jit = row.flag("jit"),
          .driver = {row.optional_version("linux_driver"), row.optional_version("windows_driver")},
          .glibc = row.optional_version("glibc"),
          .needs_zlibwapi = row.flag("zlibwapi")};
}

FrameworkBuild read_framework(const std::string& name, const TableRow& row) {
  const Version first = row.version("first");
  const Version last = row.optional_version("last").value_or(first);
  return {.framework = name,
          .version = last,
          .releases = VersionRange(first, last),
          .platforms = {{row.required("os")}, row.list("arch")},
          .build = row.required("build"),
          .uses_gpu = row.text("build") != "cpu",
          .is_default = row.flag("default"),
          .package = row.required("package"),
          .pythons = row.versions("python"),
          .cuda = row.range("cuda"),
          .cuda_untested = row.text("cuda_untested").empty()
                               ? std::nullopt
                               : std::optional(row.range("cuda_untested")),
          .cudnn = row.range("cudnn"),
          .brings_cuda = row.text("cuda_from") == "wheel",
          .sm_min = row.optional_version("sm_min"),
          .sass = row.versions("sass"),
          .ptx = row.versions("ptx"),
          .needs_avx = row.flag("avx"),
          .glibc = row.optional_version("glibc"),
          .index = row.text("index"),
          .find_links = row.text("find_links"),
          .requirements = split(row.text("requires"), " ")};
}

PythonRelease read_python(const TableRow& row) {
  return {row.version("version"), row.flag("settled")};
}

GpuModel read_gpu(const TableRow& row) {
  GpuModel model{.name = row.text("name"),
                 .chip = row.text("chip"),
                 .architecture = row.text("architecture"),
                 .capability = row.version("capability"),
                 .first_driver = row.optional_version("first_driver"),
                 .last_on_linux = row.optional_version("last_linux"),
                 .last_on_windows = row.optional_version("last_windows")};
  if (model.name.empty() && model.chip.empty()) row.refuse("name", "a name, if `chip` has none");
  for (const std::string& ids : row.list("pci_ids")) {
    const std::size_t dash = ids.find('-');
    const auto first = parse_number(ids.substr(0, dash), 16);
    const auto last = parse_number(ids.substr(dash + 1), 16);
    if (!first || !last) row.refuse("pci_ids", "hexadecimal ids and ranges");
    model.pci_ids.emplace_back(*first, *last);
  }
  return model;
}

DriverBranch read_driver(const TableRow& row) {
  return {row.version("version"), row.version("cuda"), row.text("kind"),
          row.optional_version("kernel_max")};
}

Distribution read_distribution(const TableRow& row) {
  if (row.list("headers").empty()) row.refuse("headers", "at least one name");
  return {.family = row.required("family"),
          .ids = row.list("ids"),
          .manager = row.required("manager"),
          .headers = row.list("headers"),
          .initramfs = split(row.required("initramfs"), " "),
          .module_key = row.text("module_key"),
          .dkms_key = row.text("dkms_key"),
          .repository = row.text("repository")};
}

DriverPackage read_driver_package(const TableRow& row) {
  if (row.list("packages").empty()) row.refuse("packages", "at least one name");
  return {.family = row.required("family"),
          .branches = row.range("branches"),
          .module = row.required("module"),
          .packages = row.list("packages"),
          .signed_modules = row.list("signed"),
          .releases = row.range("releases"),
          .expected = row.versions("expected")};
}

MacDriver read_mac_driver(const TableRow& row) {
  return {row.version("macos"), row.text("build"), row.text("web_driver"),
          row.optional_version("cuda_driver"), row.optional_version("cuda")};
}

Diagnosis read_diagnosis(const TableRow& row) {
  for (const Severity severity : {Severity::note, Severity::warning, Severity::error}) {
    if (row.text("severity") != to_string(severity)) continue;
    return {{row.required("code"), severity, row.required("summary"), row.text("cause"),
             row.text("remedy")},
            row.required("cue"),
            row.text("pattern"),
            row.list("explains")};
  }
  row.refuse("severity", "`error`, `warning` or `note`");
}

VisualStudioRelease read_visual_studio(const TableRow& row) {
  return {row.version("version"),
          row.version("year"),
          row.version("msvc"),
          row.text("toolset"),
          row.text("targets"),
          row.optional_version("sdk"),
          row.optional_version("sdk_best")};
}

OfferedToolset read_toolset(const TableRow& row) {
  return {row.range("studio"), row.version("version"), row.required("component")};
}

Profiler read_profiler(const TableRow& row) {
  return {.name = row.required("name"),
          .cuda = row.range("cuda"),
          .sm_min = row.optional_version("sm_min"),
          .sm_max = row.optional_version("sm_max"),
          .sm_metrics = row.optional_version("sm_metrics"),
          .java = row.optional_version("java")};
}

ToolkitComponent read_component(const TableRow& row) {
  return {.name = row.required("name"),
          .platforms = read_platforms(row),
          .since = row.optional_version("since"),
          .needs = row.list("needs"),
          .in_full_set = row.flag("full"),
          .for_frameworks = row.flag("framework"),
          .nvidia = row.list("nvidia"),
          .conda = row.list("conda"),
          .in_cudatoolkit = row.flag("in_cudatoolkit"),
          .wheel = row.text("wheel"),
          .earlier_in = row.text("earlier_in")};
}

SampleNeeds read_sample_needs(const TableRow& row) {
  return {.samples = row.list("samples"),
          .components = row.list("components"),
          .packages = row.list("packages"),
          .platforms = read_platforms(row),
          .lacks = row.text("lacks"),
          .run = row.text("run")};
}

Download read_download(const TableRow& row) {
  const auto digest = Digest::parse(row.text("digest"));
  if (!digest) row.refuse("digest", "`sha256:` and 64 hexadecimal digits");
  const auto size = parse_number(row.text("size"));
  if (!size && !row.text("size").empty()) row.refuse("size", "a number of bytes");
  return {.component = row.required("component"),
          .version = row.version("version"),
          .cuda = row.range("cuda"),
          .platforms = {{row.required("os")}, {row.required("arch")}},
          .url = row.required("url"),
          .digest = *digest,
          .size = size};
}

std::pair<std::string, std::string> read_address(const TableRow& row) {
  return {row.required("name"), row.required("url")};
}

[[noreturn]] void refuse_overlay(const fs::path& path, const std::string& cause,
                                 const std::string& remedy) {
  fail(Exit::bad_input, {.code = "bad-catalog",
                         .summary = fmt::format("cannot use `{}` as a catalog", path.string()),
                         .cause = cause,
                         .remedy = remedy});
}

void check_overlay(const fs::path& overlay) {
  Strings tables;
  for (const auto& [path, text] : embedded_files()) {
    if (path.starts_with("catalog/")) tables.push_back(fs::path(path).filename().string());
  }
  if (!fs::is_directory(overlay)) {
    refuse_overlay(overlay, "it is not a folder", "name a folder with any of " + join(tables));
  }
  for (const fs::path& file : list_folder(overlay)) {
    const std::string name = file.filename().string();
    if (file.extension() != ".tsv" || name.starts_with('.')) continue;
    if (!contains(tables, name)) {
      refuse_overlay(file, "there is no such table",
                     fmt::format("did you mean `{}`?", nearest_spelling(name, tables)));
    }
    if (fs::file_size(file) > max_table_bytes) {
      refuse_overlay(file, "it is past the limit of 16 MiB", "check that this is the right file");
    }
  }
}

/// A later row replaces an earlier one that has the same cells in the `key` columns.
template <typename Read>
auto load_table(const std::string& name, const fs::path& overlay, const Strings& key, Read read) {
  std::vector<std::invoke_result_t<Read, const TableRow&>> rows;
  std::unordered_map<std::string, std::size_t> positions;
  const auto add = [&](const TableRow& row) {
    std::string identity;
    for (const std::string& column : key) identity += row.text(column) + "\t";
    const auto [position, is_new] = positions.emplace(identity, rows.size());
    if (is_new) {
      rows.push_back(read(row));
    } else {
      rows[position->second] = read(row);
    }
  };
  const std::string file = name + ".tsv";
  const std::string_view built_in = embedded_files().at("catalog/" + file);
  const Strings columns = table_columns(built_in);
  rows.reserve(static_cast<std::size_t>(std::ranges::count(built_in, '\n')));
  read_table(built_in, file, columns, add);
  if (!overlay.empty() && fs::exists(overlay / file)) {
    read_table(read_file(overlay / file), (overlay / file).string(), columns, add);
  }
  return rows;
}

/// Rows are costly to move, so their order is found first.
template <typename Release>
std::vector<Release> newest_first(std::vector<Release> releases) {
  std::vector<Release*> order;
  order.reserve(releases.size());
  for (Release& release : releases) order.push_back(&release);
  std::ranges::reverse(order);
  std::ranges::stable_sort(order, std::greater(), &Release::version);
  std::vector<Release> sorted;
  sorted.reserve(order.size());
  for (Release* release : order) sorted.push_back(std::move(*release));
  return sorted;
}

}  // namespace

Catalog load_catalog(const fs::path& overlay) {
  if (!overlay.empty()) check_overlay(overlay);
  const auto lazily = [&](auto read) {
    LazyTable<typename decltype(read())::value_type> table(read);
    // A mistake in the user's own tables is told at once, whatever the command.
    if (!overlay.empty()) (void)table.rows();
    return table;
  };
  Catalog catalog{
      .cuda =
          lazily([=] { return newest_first(load_table("cuda", overlay, {"version"}, read_cuda)); }),
      .cudnn = lazily([=] {
        return newest_first(load_table("cudnn", overlay, {"version", "cuda"}, read_cudnn));
      }),

      .pythons = newest_first(load_table("python", overlay, {"version"}, read_python)),
      .drivers = newest_first(load_table("drivers", overlay, {"version"}, read_driver)),
      .visual_studios =
          newest_first(load_table("visual_studio", overlay, {"version"}, read_visual_studio)),
      .toolsets =
          newest_first(load_table("toolsets", overlay, {"studio", "version"}, read_toolset)),
      .gpus = lazily([=] {
        return load_table("gpus", overlay, {"name", "chip"}, read_gpu);
      }),
      .profilers = load_table("profilers", overlay, {"name", "cuda"}, read_profiler),
      .components = load_table("components", overlay, {"name"}, read_component),
      .samples = load_table("samples", overlay, {"group"}, read_sample_needs),
      .downloads = lazily([=] {
        return newest_first(load_table(
            "downloads", overlay, {"component", "version", "cuda", "os", "arch"}, read_download));
      }),
      .distributions = load_table("distributions", overlay, {"family"}, read_distribution),
      .driver_packages = load_table("driver_packages", overlay, {"family", "branches", "module"},
                                    read_driver_package),
      .mac_drivers = lazily([=] {
        return load_table("macos", overlay, {"macos", "build", "web_driver", "cuda_driver"},
                          read_mac_driver);
      }),
      .diagnoses = lazily([=] {
        return load_table("diagnoses", overlay, {"cue", "pattern"}, read_diagnosis);
      })};
  for (const std::string& name : framework_names()) {
    const auto read = [=](const TableRow& row) { return read_framework(name, row); };
    catalog.frameworks[name] = lazily([=] {
      return newest_first(load_table(name, overlay, {"first", "os", "build"}, read));
    });
  }
  for (auto& address : load_table("addresses", overlay, {"name"}, read_address)) {
    catalog.addresses.insert(std::move(address));
  }
  return catalog;
}

}  // namespace gpusetup
