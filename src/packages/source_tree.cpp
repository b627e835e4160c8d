#include "packages/source_tree.h"

#include <algorithm>
#include <deque>

#include "base/collections.h"
#include "base/digest.h"
#include "base/files.h"

namespace gpusetup {
namespace {

// A project may hold a data set of millions of files, and is listed on every `apply`.
constexpr std::size_t most_listed_files = 50'000;
constexpr std::size_t most_files_of_sources = 2'000;
constexpr std::size_t most_folders_of_sources = 200;
constexpr std::uintmax_t largest_source = std::uintmax_t{2} << 20;

bool has_extension(const fs::path& file, std::initializer_list<std::string_view> extensions) {
  return contains(extensions, lower(file.extension().string()));
}

bool is_compiled_source(const fs::path& file) {
  return has_extension(file, {".c", ".cc", ".cpp", ".cxx", ".cu", ".pyx", ".rs", ".f", ".f90"});
}

bool is_c_family(const fs::path& file) {
  return has_extension(file, {".c", ".cc", ".cpp", ".cxx", ".cu", ".cuh", ".h", ".hh", ".hpp"});
}

bool is_input_of_compiler(const fs::path& file) {
  const Strings build_files = {"setup.py",       "setup.cfg",   "pyproject.toml", "Makefile",
                               "CMakeLists.txt", "meson.build", "Cargo.toml",     "Cargo.lock"};
  return is_compiled_source(file) || is_c_family(file) ||
         has_extension(file, {".pxd", ".pxi", ".inl", ".inc", ".hxx", ".cmake", ".in"}) ||
         contains(build_files, file.filename().string());
}

struct Listing {
  Strings files;
  Strings folders;
};

/// Empty for a folder of data, an environment, a home of gpusetup, or CMake's build folder.
Listing list_sources(const fs::path& folder, bool is_top) {
  Listing listing;
  std::error_code unreadable;
  for (fs::directory_iterator entry(folder, unreadable), end; !unreadable && entry != end;
       entry.increment(unreadable)) {
    const std::string name = entry->path().filename().string();
    std::error_code gone;
    if (name.starts_with('.')) continue;
    if (entry->is_regular_file(gone)) {
      listing.files.push_back(name);
    } else if (!entry->is_symlink(gone) && entry->is_directory(gone)) {
      listing.folders.push_back(name);
    }
    const bool is_mark =
        contains(Strings{"pyvenv.cfg", "conda-meta", "home.lock", "CMakeCache.txt"}, name);
    if (!is_top && (is_mark || listing.files.size() > most_files_of_sources ||
                    listing.folders.size() > most_folders_of_sources)) {
      return {};
    }
    if (listing.files.size() > most_listed_files) break;
  }
  const bool is_package =
      contains(listing.files, "setup.py") || contains(listing.files, "pyproject.toml");
  std::erase_if(listing.folders, [&](const std::string& name) {
    return name == "__pycache__" || name == "node_modules" || name.ends_with(".egg-info") ||
           (is_package && contains(Strings{"build", "dist", "_skbuild", "target"}, name));
  });
  std::ranges::sort(listing.files);
  std::ranges::sort(listing.folders);
  return listing;
}

/// For Python, CMake and Meson alike. Indentation is kept.
std::string without_comment_lines(const std::string& text) {
  std::string code;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    const std::string_view line = std::string_view(text).substr(start, end - start);
    if (!trim(line).starts_with('#')) (code += line) += '\n';
    start = end + 1;
  }
  return code;
}

/// Whether CMake's or Meson's file turns the CUDA language on, outside any condition.
bool always_enables_cuda(const std::string& build_file) {
  const std::string text = "\n" + lower(without_comment_lines(build_file));
  for (const char* command : {"\nproject", "\nenable_language"}) {
    for (std::size_t at = text.find(command); at != std::string::npos;
         at = text.find(command, at + 1)) {
      Strings words = split(text.substr(at, text.find(')', at) - at), " \t\r\n(,'[]");
      if (words.size() > 1 && words.front() == "project") words.erase(words.begin() + 1);
      if (contains(words, "cuda")) return true;
    }
  }
  return false;
}

}  // namespace

bool is_shared_library(const std::string& file_name) {
  const std::size_t versioned = file_name.find(".so.");
  return has_extension(file_name, {".so", ".pyd", ".dll", ".dylib"}) ||
         (versioned != std::string::npos &&
          file_name.find_first_not_of("0123456789.", versioned + 3) == std::string::npos);
}

SourceTree::SourceTree(fs::path folder)
    : folder_(std::move(folder)), setup_code_(without_comment_lines(text_of("setup.py"))) {
  // Level by level, so that the limit cuts off the deepest files.
  for (std::deque<fs::path> waiting = {""}; !waiting.empty() && files_.size() < most_listed_files;
       waiting.pop_front()) {
    const fs::path inner = waiting.front();
    const Listing listing = list_sources(folder_ / inner, inner.empty());
    for (const std::string& name : listing.files) {
      // Cython writes its output beside its source.
      const bool is_generated =
          is_c_family(name) &&
          std::ranges::binary_search(listing.files, fs::path(name).stem().string() + ".pyx");
      if (!is_generated) files_.push_back(inner / name);
    }
    for (const std::string& name : listing.folders) waiting.push_back(inner / name);
  }
}

std::string SourceTree::text_of(const fs::path& file) const {
  const auto facts = platform::file_facts(folder_ / file);
  return facts && facts->size <= largest_source ? try_read_file(folder_ / file).value_or("") : "";
}

bool SourceTree::is_native() const { return std::ranges::any_of(files_, is_compiled_source); }

bool SourceTree::has_cuda_files() const {
  return std::ranges::count(files_, ".cu", &fs::path::extension) > 0;
}

bool SourceTree::has_kernels_for_build() const {
  return has_cuda_files() && !has_python_with("cpp_extension", "load");
}

bool SourceTree::has_python_with(const char* one, const char* other) const {
  constexpr std::size_t most_read = 1'000;
  std::size_t read = 0;
  return std::ranges::any_of(files_, [&](const fs::path& file) {
    if (!has_extension(file, {".py", ".ipynb"}) || ++read > most_read) return false;
    const std::string code = text_of(file);
    return has(code, one) && has(code, other);
  });
}

CudaBuild SourceTree::build_by_files() const {
  if (!has_cuda_files()) {
    // Its `.cu` files may be in a folder beside it, or be written by the build.
    return has(setup_code_, "CUDAExtension(") || has_python_with("load_inline", "cuda_sources")
               ? CudaBuild::possible
               : CudaBuild::no;
  }
  if (has(setup_code_, "CUDAExtension")) {
    const bool has_choice = has(setup_code_, "is_available") || has(setup_code_, "FORCE_CUDA");
    return has_choice ? CudaBuild::for_card : CudaBuild::always;
  }
  const std::string backend = lower(setup_code_ + text_of("pyproject.toml"));
  const bool uses_cmake =
      has(backend, "cmake") || has(backend, "scikit_build") || has(backend, "skbuild");
  if ((uses_cmake && always_enables_cuda(text_of("CMakeLists.txt"))) ||
      (has(backend, "mesonpy") && always_enables_cuda(text_of("meson.build")))) {
    return CudaBuild::always;
  }
  return has(setup_code_, "nvcc") ? CudaBuild::for_card : CudaBuild::possible;
}

Strings SourceTree::included_components(const Catalog& catalog) const {
  constexpr std::string_view directive = "#include";
  constexpr std::size_t longest_start = 32;
  std::set<std::string> found;
  for (const fs::path& file : files_) {
    const std::string code = is_c_family(file) ? text_of(file) : "";
    for (std::size_t at = code.find(directive); at != std::string::npos;
         at = code.find(directive, at + 1)) {
      const Strings words = split(code.substr(at + directive.size(), longest_start), " \t<\"");
      const auto* component = words.empty() ? nullptr : catalog.component_with_header(words[0]);
      if (component != nullptr) found.insert(component->name);
    }
  }
  return {found.begin(), found.end()};
}

CudaSources SourceTree::cuda_sources(const std::string& package, const Catalog& catalog) const {
  const BuildRules* rules = catalog.packages.build_rules_of(package);
  const CudaBuild build = rules != nullptr ? rules->cuda : build_by_files();
  return {build, build == CudaBuild::no ? Strings() : included_components(catalog)};
}

std::string SourceTree::digest(bool is_editable) const {
  Hasher hasher;
  for (const fs::path& file : files_) {
    const std::string name = file.filename().string();
    // Which folders are packages is written into an editable wheel.
    if (is_editable && name == "__init__.py") hasher.add(file.generic_string() + "\n");
    // gpusetup's own files change with every `add` and `lock`.
    const bool is_own = name.starts_with("gpusetup.") || name.ends_with(".gpusetup.lock");
    if (is_own || (is_editable && !is_input_of_compiler(file))) continue;
    const auto facts = platform::file_facts(folder_ / file).value_or(platform::FileFacts());
    hasher.add(file.generic_string() + "\n" + std::to_string(facts.size) + "\n");
    constexpr std::uint64_t largest_hashed = std::uint64_t{64} << 20;
    if (facts.size > 0 && facts.size <= largest_hashed && facts.is_readable) {
      hasher.add_file(folder_ / file);
    }
  }
  return hasher.finish().hex;
}

}  // namespace gpusetup
