#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/digest.h"
#include "base/scope.h"
#include "base/text.h"
#include "base/version.h"
#include "base/yaml.h"
#include "catalog/catalog.h"

namespace gpusetup {

/// The versions of one component that the user asked for.
struct VersionConstraint {
  VersionRange range;
  std::string build;  ///< "cu121" of "2.5.1+cu121".
  std::string place;  ///< "recipe.yaml:3"

  [[nodiscard]] std::string text() const {
    return range.text() + (build.empty() ? "" : "+" + build);
  }
};

struct SuppliedFile {
  std::string url;
  Digest digest;
  std::string into;  ///< A folder of the stack; empty for its root.
};

/// A recipe with the overrides for one OS applied, and its paths made absolute.
struct Recipe {
  std::string name;
  std::map<std::string, VersionConstraint> constraints;  ///< By framework, library, cuda or python.
  bool uses_gpu = true;
  bool may_change_driver = false;
  std::optional<VersionConstraint> driver;
  std::optional<Strings> components;
  Strings profilers;
  bool opencl = false;
  bool pocl = false;
  Strings samples;  ///< Or just `all_samples`.
  std::string samples_path;
  Strings packages;
  std::string pip_index;
  std::map<std::string, SuppliedFile> artifacts;
  std::vector<SuppliedFile> files;
  std::optional<SuppliedFile> wheel;  ///< Its digest may be unknown until it is read.
  std::map<std::string, std::string> env;
  std::optional<Scope> activate;
  std::string cuda_path;
  VersionRange visual_studio;
  VersionRange windows_sdk;

  /// What is allowed for a component: everything, if the recipe does not name it.
  [[nodiscard]] VersionRange range(const std::string& component) const {
    return constraints.contains(component) ? constraints.at(component).range : VersionRange();
  }
  /// The keys of `constraints` that are frameworks, in the order of `framework_names`.
  [[nodiscard]] Strings frameworks() const;
  [[nodiscard]] bool has_framework() const { return !frameworks().empty(); }
  /// Whether a CUDA toolkit is asked for in its own right, apart from what a framework needs.
  [[nodiscard]] bool asks_for_toolkit() const;
  /// Whether the recipe has only files and variables, so that every machine gets the same stack.
  [[nodiscard]] bool suits_any_machine() const;
  [[nodiscard]] bool needs_python() const {
    return has_framework() || constraints.contains("python") || !packages.empty();
  }
};

/// Whether the text can name a stack: one folder name that is safe on every system.
[[nodiscard]] bool is_stack_name(const std::string& text);

/// `file` gives the default name, and the folder that relative paths start from.
[[nodiscard]] Recipe read_recipe(const YamlNode& document, const std::filesystem::path& file, Os os,
                                 const Catalog& catalog, const std::string& default_name = "");
/// The recipe of the folder that it lies in.
constexpr const char* folder_recipe = "gpusetup.yaml";

[[nodiscard]] bool is_recipe_file(const std::string& reference);
/// `reference` is a path, or the name of a built-in recipe.
[[nodiscard]] Recipe load_recipe(const std::string& reference, Os os, const Catalog& catalog,
                                 const std::string& default_name = "");

[[nodiscard]] Strings built_in_recipes();

}  // namespace gpusetup
