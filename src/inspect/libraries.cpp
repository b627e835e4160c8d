#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/collections.h"
#include "base/files.h"
#include "catalog/catalog.h"
#include "inspect/inspections.h"

namespace gpusetup {
namespace {

bool is_library(const fs::path& file, const std::string& component) {
  const std::string name = lower(file.filename().string());
  return name.starts_with(component) || name.starts_with("lib" + component);
}

/// Nothing if the library cannot report its version, as with cudart up to 10 and no driver.
std::optional<Version> reported_version(const std::string& name, const platform::Library& library) {
  if (auto* get = library.function<std::size_t()>("cudnnGetVersion");
      get != nullptr && is_library(name, "cudnn")) {
    return version_from_number(static_cast<int>(get()));
  }
  int major = 0;
  int minor = 0;
  if (auto* get = library.function<int(int, int*)>("cublasGetProperty");
      get != nullptr && is_library(name, "cublas") && get(0, &major) == 0 && get(1, &minor) == 0) {
    return Version({major, minor});
  }
  int number = 0;
  if (auto* get = library.function<int(int*)>("ncclGetVersion");
      get != nullptr && is_library(name, "nccl") && get(&number) == 0) {
    return version_from_number(number);
  }
  auto* get = library.function<int(int*)>("cudaRuntimeGetVersion");
  if (get == nullptr || !is_library(name, "cudart") || get(&number) != 0) return std::nullopt;
  return Version({number / 1000, number % 1000 / 10});
}

/// cuSOLVER 8.0 and 9.0 call OpenMP without linking it, and leave that to the program.
platform::Library open_library(const std::string& name) {
  using Binding = platform::Library::Binding;
  platform::Library library(name);
  if (!has(library.problem(), "symbol: GOMP_") && !has(library.problem(), "symbol: omp_")) {
    return library;
  }
  const bool has_openmp = platform::Library("libgomp.so.1", Binding::global).problem().empty();
  return platform::Library(name, has_openmp ? Binding::now : Binding::lazy);
}

std::string load(const fs::path& stack, const std::string& item) {
  // With no stack, the item is a path, which may itself contain `=`.
  const std::size_t equals = stack.empty() ? item.size() : std::min(item.find('='), item.size());
  const std::string name = item.substr(0, equals);
  const platform::Library library = open_library(name);
  if (!library.problem().empty()) throw Defect(library.problem());
  require_from(stack, library.file());
  const auto version = reported_version(name, library);
  const auto expected = Version::leading(item.substr(std::min(equals + 1, item.size())));
  if (version && expected && !VersionRange(*expected).admits(*version)) {
    throw Defect(fmt::format("{} is version {}, not {}", name, version->text(), expected->text()));
  }
  return version ? fmt::format("{} ({})", name, version->text()) : name;
}

/// Runs every attempt, and then throws all their defects as one.
template <typename Item, typename Attempt>
void try_each(const std::vector<Item>& items, Attempt attempt) {
  Strings defects;
  for (const Item& item : items) {
    try {
      attempt(item);
    } catch (const Defect& defect) {
      add_once(defects, std::string(defect.what()));
    }
  }
  if (!defects.empty()) throw Defect(join(defects, "\n"));
}

}  // namespace

void require_from(const fs::path& stack, const fs::path& library) {
  if (stack.empty() || is_within(fs::canonical(library), fs::canonical(stack))) return;
  throw Defect(fmt::format("{} came from outside the stack: {}", library.filename().string(),
                           library.string()));
}

void require_no_intruder(const fs::path& stack) {
  static constexpr std::array components = {"cudart", "cublas",   "cudnn",   "cufft",
                                            "curand", "cusolver", "cusparse"};
  try_each(platform::loaded_libraries(), [&](const fs::path& file) {
    if (std::ranges::any_of(components, [&](auto name) { return is_library(file, name); })) {
      require_from(stack, file);
    }
  });
}

std::string load_libraries(const fs::path& stack, const Strings& libraries) {
  Strings loaded;
  try_each(libraries, [&](const std::string& item) { loaded.push_back(load(stack, item)); });
  require_no_intruder(stack);
  return (stack.empty() ? "loaded " : "loaded from the stack: ") + join(loaded);
}

std::string library_version(const std::string& name) {
  const auto version = reported_version(name, platform::Library(name));
  if (!version) throw Defect(name + " gives no version");
  return version->text();
}

}  // namespace gpusetup
