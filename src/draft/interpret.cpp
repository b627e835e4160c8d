#include "draft/interpret.h"

#include <fmt/core.h>

#include "base/collections.h"
#include "base/url.h"
#include "draft/arrivals.h"
#include "draft/index_addresses.h"
#include "recipe/constraints.h"
#include "recipe/requirement.h"
#include "resolve/rules.h"

namespace gpusetup {
namespace {

using Origin = VersionConstraint::Origin;

std::string file_of_place(const std::string& place) { return place.substr(0, place.rfind(':')); }

/// A requirement, with where it is written.
struct Entry : Requirement {
  std::string text;
  std::string place;
  bool is_conda = false;

  [[nodiscard]] VersionConstraint constraint() const {
    return {.range = range(), .place = place, .origin = Origin::requirement};
  }
};

class Interpreter {
 public:
  Interpreter(Recipe& recipe, const Machine& machine, const Catalog& catalog)
      : recipe_(recipe), machine_(machine), catalog_(catalog), tables_(catalog.packages) {}

  void run() {
    const Declared& declared = recipe_.declared;
    for (const Entry& entry : entries(declared.pythons, false)) constrain("python", entry);
    for (const Entry& entry : entries(declared.conda, true)) read_conda(entry);
    for (const Entry& entry : entries(recipe_.packages, false)) read_pip(entry);
    for (const Entry& entry : entries(declared.limits, false)) read_limit(entry);
    follow_locked_versions();
    read_addresses();
    settle_nvidias_wheels();
    drop_unusable_hints();
    for (const std::string& framework : recipe_.frameworks()) {
      VersionConstraint& constraint = recipe_.constraints.at(framework);
      if (constraint.origin == Origin::key) continue;
      yield_build_to_keys(constraint);
      if (wants_cpu_ && constraint.build.empty()) constraint.build = "cpu";
      if (!wants_cuda_ && !recipe_.constraints.contains("cuda")) {
        prefer_cpu_build(framework, machine_, constraint);
      }
    }
    report_left_out();
  }

 private:
  /// Without those whose markers rule them out on this machine.
  [[nodiscard]] std::vector<Entry> entries(const Strings& texts, bool is_conda) const {
    std::vector<Entry> all;
    for (const std::string& text : texts) {
      const std::string bare = text.starts_with("-e ") ? text.substr(3) : text;
      const auto parsed = is_conda ? Requirement::of_conda(bare) : Requirement::of_pip(bare);
      const Entry entry{parsed.value_or(Requirement()), text, recipe_.place_of(text), is_conda};
      const bool is_local =
          !entry.name.empty() &&
          std::ranges::count(recipe_.declared.folders, entry.name, &LocalFolder::name) > 0;
      if (!is_local && marker_holds(entry.marker, machine_.platform()) != false) {
        all.push_back(entry);
      }
    }
    return all;
  }

  void note(const Finding& finding) { add_once(recipe_.declared.notes, finding); }

  void leave_out(const Entry& entry, const std::string& why) {
    left_out_[why].push_back(fmt::format("{} ({})", entry.name, entry.place));
  }

  void report_left_out() {
    for (const auto& [why, names] : left_out_) {
      Finding finding =
          not_honoured("", fmt::format("{}: {}", why, counted(names.size(), "line")), join(names));
      finding.severity = Severity::note;
      note(finding);
    }
  }

  /// Narrows a constraint, or notes why the two cannot both hold.
  void merge(const std::string& name, VersionConstraint& old, const VersionConstraint& more) {
    const bool builds_agree = old.build.empty() || more.build.empty() || old.build == more.build ||
                              old.build == custom_build;
    const bool is_overridden =
        old.origin == Origin::key && file_of_place(old.place) != file_of_place(more.place);
    const std::string clash =
        fmt::format("{} asks for {} {}", old.place, display_name(name), old.text());
    if (old.range.overlaps(more.range) && builds_agree) {
      if (old.range.bounds().empty() || !more.range.spans_lines()) {
        old.place = old.origin == Origin::key ? old.place : more.place;
      }
      old.range = old.range.intersection(more.range);
      if (old.build.empty()) old.build = more.build;
    } else if (is_overridden) {
      note(not_honoured(more.place,
                        fmt::format("{} {} is not installed", display_name(name), more.text()),
                        clash));
      is_overridden_ = true;
    } else if (from_conda_.contains(name) || name == "cuda") {
      // pip runs after conda, and replaces what conda has installed.
      note(not_honoured(old.place,
                        fmt::format("{} {} is not installed", display_name(name), old.text()),
                        fmt::format("{} asks for {}", more.place, more.text())));
      old = more;
    } else {
      note({.code = "package-conflict",
            .summary = fmt::format("{}: cannot install {} {}", more.place, display_name(name),
                                   more.text()),
            .cause = clash,
            .remedy = "change one of the two"});
    }
  }

  /// False if the catalog cannot judge those versions.
  bool constrain(const std::string& component, const VersionConstraint& constraint) {
    if (!is_plausible(component, constraint, catalog_)) {
      if (!contains(framework_names(), component)) {
        note(not_honoured(
            constraint.place,
            fmt::format("{} {} is not followed", display_name(component), constraint.text()),
            "the catalog has no such release"));
      }
      return false;
    }
    const auto [old, is_new] = recipe_.constraints.emplace(component, constraint);
    if (!is_new) merge(component, old->second, constraint);
    return true;
  }
  bool constrain(const std::string& component, const Entry& entry) {
    return constrain(component, entry.constraint());
  }

  /// Packages number CUDA and its libraries by their own builds, so only the line counts.
  void constrain_line(const std::string& component, const Entry& entry) {
    VersionConstraint constraint = entry.constraint();
    if (const auto from = constraint.range.from(); from && entry.is_pin()) {
      constraint.range = VersionRange(from->line());
    }
    constrain(component, constraint);
  }

  void constrain_cuda(const std::string& tag, const std::string& place, bool is_hint) {
    const auto cuda = cuda_named_in(tag);
    if (!cuda) return;
    wants_cuda_ = true;
    if (is_hint && recipe_.constraints.contains("cuda")) return;
    cuda_is_hint_ = is_hint;
    constrain("cuda",
              {.range = VersionRange(*cuda), .place = place, .origin = Origin::requirement});
  }

  void read_extras(const std::string& framework, const Entry& entry) {
    for (const std::string& extra : entry.extras) {
      wants_cuda_ = wants_cuda_ || has(extra, "cuda");
      constrain_cuda(extra, entry.place, false);
      if (extra == "cpu") recipe_.constraints.at(framework).build = extra;
      if (!has(extra, "cuda") && extra != "cpu") {
        recipe_.constraints.at(framework).extras.push_back(extra);
      }
    }
  }

  void read_framework(const std::string& framework, Entry entry) {
    VersionConstraint constraint = entry.constraint();
    // jaxlib is numbered apart from JAX, whose own extras choose it.
    if (entry.name == "jaxlib" && recipe_.constraints.contains(framework) &&
        !recipe_.range(framework).bounds().empty()) {
      constraint.range = {};
    }
    if (entry.name == "jax" && has_jaxlib_ && !entry.specifier.empty()) {
      recipe_.constraints.erase(framework);
    }
    has_jaxlib_ =
        has_jaxlib_ || (entry.name == "jaxlib" && !recipe_.constraints.contains(framework));
    const bool names_build =
        !entry.is_conda &&
        (entry.build == "cpu" || (framework == "pytorch" && cuda_of_build(entry.build)));
    if (names_build) constraint.build = entry.build;
    if (entry.name.ends_with("-cpu")) constraint.build = "cpu";
    if (!constrain(framework, constraint)) {
      note(not_honoured(entry.place, fmt::format("`{}` is not judged against the card", entry.text),
                        "the catalog has no such release"));
      entry.name = name_on_pypi(entry.name);
      return pass_on(entry);
    }
    wants_cuda_ = wants_cuda_ || entry.name.ends_with("-gpu");
    if (!names_build) constrain_cuda(entry.build, entry.place, entry.is_conda);
    if (!entry.is_conda && !entry.build.empty() && !names_build && !cuda_named_in(entry.build)) {
      note(not_honoured(entry.place, fmt::format("the build `+{}` is not installed", entry.build),
                        "gpusetup has builds for NVIDIA's cards and for the CPU"));
    }
    read_extras(framework, entry);
    for (const std::string& clause : split(entry.specifier, ",")) {
      if (clause.starts_with("!=")) {
        recipe_.solver.limits.push_back(name_on_pypi(entry.name) + clause);
      }
    }
    if (entry.is_conda) {
      from_conda_.insert(framework);
    } else {
      from_conda_.erase(framework);
    }
  }

  /// False if it is no GPU package, or the catalog cannot judge those versions.
  bool read_gpu_package(const Entry& entry) {
    const KnownPackage* known = tables_.find(entry.name);
    if (known == nullptr) return false;
    if (!known->framework.empty()) {
      recipe_.constraints.emplace(
          known->framework, VersionConstraint{.place = entry.place, .origin = Origin::requirement});
    }
    VersionConstraint constraint = entry.constraint();
    if (std::ranges::none_of(tables_.releases_of(entry.name), [&](const Release* row) {
          return row->versions.overlaps(constraint.range);
        })) {
      return false;
    }
    constraint.package = entry.name;
    constraint.extras = entry.extras;
    constraint.specifier = entry.specifier;
    constrain_cuda(entry.build, entry.place, true);
    if (!entry.is_conda && entry.build == "cpu") wants_cpu_ = true;
    const auto [old, is_new] = recipe_.package_constraints.emplace(known->family, constraint);
    if (!is_new) merge_package(known->family, old->second, constraint);
    if (entry.is_conda) from_conda_.insert(known->family);
    return true;
  }

  void merge_package(const std::string& family, VersionConstraint& old,
                     const VersionConstraint& more) {
    if (old.package != family && more.package != family && old.package != more.package) {
      return note(
          {.code = "package-conflict",
           .summary = fmt::format("{}: cannot install {}", more.place, more.package),
           .cause = fmt::format("{} asks for {}, which has the same files", old.place, old.package),
           .remedy = "keep one of the two"});
    }
    if (old.range.overlaps(more.range)) {
      old.specifier = join(split(old.specifier + "," + more.specifier, ","), ",");
    }
    merge(family, old, more);
    if (more.package != family) old.package = more.package;
    for (const std::string& extra : more.extras) add_once(old.extras, extra);
  }

  void note_pin(const Entry& entry) {
    if (!entry.specifier.empty() && !tables_.dated(entry.name).empty()) {
      recipe_.dated_pins.emplace(entry.name, entry.constraint());
    }
  }

  void pass_on(Entry entry) {
    // PyTorch's companions take their build from the stack, like PyTorch itself.
    if (entry.is_conda ||
        (entry.name.starts_with("torch") && (entry.build == "cpu" || cuda_of_build(entry.build)))) {
      entry.build.clear();
    }
    const bool is_as_written = !entry.is_conda && (entry.name.empty() || !entry.url.empty());
    const std::string text = is_as_written ? entry.text : entry.for_pip();
    add_once(recipe_.solver.requirements, text);
    recipe_.declared.places.emplace(text, entry.place);
  }

  /// Whether the line is for another system, as in a file that was exported there.
  bool is_for_another_system(const Entry& entry, const Spelling& spelling) {
    if (!recipe_.is_project || spelling.platforms.includes(machine_.package_os())) return false;
    leave_out(entry, "left out, as packages for another system");
    return true;
  }

  void read_pip(Entry entry) {
    const Spelling spelling = tables_.spelling_of(entry.name, "pip");
    // Only a solver can tell what these mean. It will report any framework among them.
    if (!entry.url.empty() || !marker_holds(entry.marker, machine_.platform())) {
      return pass_on(entry);
    }
    if (is_for_another_system(entry, spelling)) return;
    entry.marker.clear();
    if (contains(framework_names(), spelling.meaning)) {
      return read_framework(spelling.meaning, entry);
    }
    if (recipe_.is_project && spelling.meaning == "toolkit") {
      return nvidias_wheels_.push_back(entry);
    }
    if (recipe_.is_project && spelling.meaning == "system") return leave_out(entry, own_copy);
    if (recipe_.is_project && spelling.meaning == "pip") {
      note(not_honoured(
          entry.place, fmt::format("`{}` is installed in place of `{}`", spelling.name, entry.name),
          "that name cannot be installed any more"));
      entry = {{.name = spelling.name}, spelling.name, entry.place};
    }
    note_pin(entry);
    if (!read_gpu_package(entry)) pass_on(entry);
  }

  /// Whether the name stands for a key of the recipe.
  bool read_conda_key(const Entry& entry, const std::string& meaning) {
    if (contains(framework_names(), meaning)) {
      read_framework(meaning, entry);
    } else if (meaning == "python") {
      constrain(meaning, entry);
    } else if (meaning == "cuda" || meaning == "nvcc") {
      constrain_line("cuda", entry);
      cuda_is_hint_ = false;
      from_conda_.insert("cuda");
      if (meaning == "nvcc" && !recipe_.components) recipe_.components = Strings{"nvcc"};
    } else if (catalog_.library(meaning) != nullptr) {
      constrain_line(meaning, entry);
    } else if (meaning == "cpu") {
      wants_cpu_ = true;
    } else {
      return false;
    }
    return true;
  }

  void read_conda(Entry entry) {
    const Spelling spelling = tables_.spelling_of(entry.name, "conda");
    const std::string& meaning = spelling.meaning;
    if (is_for_another_system(entry, spelling) || read_conda_key(entry, meaning)) return;
    if (recipe_.is_project && meaning == "toolkit") return leave_out(entry, with_cuda);
    if (recipe_.declared.is_export && (meaning == "system" || meaning == "dependency")) {
      return leave_out(entry, own_copy);
    }
    if (meaning == "pip") entry.name = spelling.name;
    if (meaning == "family") {
      Entry judged = entry;
      judged.name = spelling.name;
      if (read_gpu_package(judged)) {
        recipe_.package_constraints.at(spelling.name).is_from_conda = true;
      }
    }
    note_pin(entry);
    if (read_gpu_package(entry)) return;
    if (meaning == "pip") return pass_on(entry);
    if (recipe_.is_project && !entry.build.empty() && !has(entry.build, "*")) {
      leave_out(entry, "build strings are not followed, since each is for one channel and system");
      entry.build.clear();
    }
    if (!entry.channel.empty()) add_once(recipe_.declared.channels, entry.channel);
    const std::string spec =
        recipe_.is_project
            ? entry.for_conda()
            : entry.text.substr(entry.channel.empty() ? 0 : entry.channel.size() + 2);
    add_once(recipe_.solver.conda, spec);
    recipe_.declared.places.emplace(spec, entry.place);
  }

  /// The constraint that the recipe has for a package's name; null if it has none.
  VersionConstraint* constraint_on(const std::string& name) {
    const auto [key, is_package] = constraint_key(name, catalog_);
    auto& constraints = is_package ? recipe_.package_constraints : recipe_.constraints;
    const auto found = constraints.find(key);
    return found == constraints.end() || name == "jaxlib" ? nullptr : &found->second;
  }

  void read_limit(const Entry& entry) {
    VersionConstraint* constraint = constraint_on(entry.name);
    if (constraint == nullptr || !marker_holds(entry.marker, machine_.platform())) {
      return recipe_.solver.limits.push_back(entry.text);
    }
    merge(constraint_key(entry.name, catalog_).first, *constraint, entry.constraint());
    constrain_cuda(entry.build, entry.place, false);
  }

  /// A lock may have several versions of a package, each for other Pythons or systems.
  void follow_locked_versions() {
    std::map<std::string, std::set<Version>> versions;
    for (const Entry& entry : entries(recipe_.declared.locked, false)) {
      if (const auto version = entry.range().from()) versions[entry.name].insert(*version);
    }
    for (const auto& [name, all] : versions) {
      VersionConstraint* constraint = constraint_on(name);
      const VersionRange locked(*all.begin(), *all.rbegin());
      if (constraint != nullptr && constraint->origin != Origin::key &&
          constraint->range.overlaps(locked)) {
        constraint->range = constraint->range.intersection(locked);
      }
    }
  }

  /// Returns whether the solver needs the address. The catalog knows PyTorch's own.
  bool read_address(const std::string& url, bool is_hint) {
    const std::string place = recipe_.place_of(url);
    const std::string tag = build_tag_of(url);
    constrain_cuda(tag, place, is_hint);
    if (tag == "cpu" && (!is_hint || is_pytorchs_address(url, catalog_))) wants_cpu_ = true;
    if (!is_pytorchs_address(url, catalog_)) return true;
    if (has(url, "/nightly") || has(url, "/test/") || has(url, "rocm")) {
      note(not_honoured(place, fmt::format("`{}` is not used", url),
                        "gpusetup installs PyTorch's releases for CUDA and for the CPU"));
    }
    return false;
  }

  void read_addresses() {
    SolverInput& solver = recipe_.solver;
    Declared& declared = recipe_.declared;
    const std::string index = recipe_.pip_index;
    if (!recipe_.place_of(index).empty() &&
        (!build_tag_of(index).empty() || is_pytorchs_address(index, catalog_))) {
      // Such an index has a framework and little else, so the default one is still needed.
      if (read_address(index, false)) solver.extra_indexes.push_back(index);
      recipe_.pip_index.clear();
    }
    for (const auto& [name, url] : declared.package_indexes) {
      if (!read_address(url, false)) continue;
      if (constraint_key(name, catalog_).first == "pytorch") {
        add_once(solver.extra_indexes, url);
      } else {
        solver.package_indexes[name] = url;
      }
    }
    for (const std::string& url : declared.extra_indexes) {
      if (read_address(url, true)) add_once(solver.extra_indexes, url);
    }
    for (const std::string& url : declared.find_links) {
      if (read_address(url, true)) solver.find_links.push_back(url);
    }
    wants_cpu_ = wants_cpu_ && !wants_cuda_;
  }

  void yield_build_to_keys(VersionConstraint& framework) {
    const auto built_for = cuda_of_build(framework.build);
    const VersionConstraint cuda = value_of(recipe_.constraints, "cuda");
    if (!built_for ||
        (recipe_.uses_gpu && (cuda.origin != Origin::key || cuda.range.admits(*built_for)))) {
      return;
    }
    note(not_honoured(
        framework.place, fmt::format("the build `+{}` is not installed", framework.build),
        fmt::format("the recipe's `{}` counts for more", recipe_.uses_gpu ? "cuda" : "device")));
    framework.build.clear();
  }

  /// `pip freeze` lists the libraries of the build that one machine had. This one may need another.
  void settle_nvidias_wheels() {
    for (const Entry& entry : nvidias_wheels_) {
      if (recipe_.has_framework()) {
        leave_out(entry, with_cuda);
      } else {
        pass_on(entry);
      }
    }
  }

  /// A framework's wheel that brings its own CUDA and cuDNN runs on those, whatever else is there.
  void drop_unusable_hints() {
    for (const std::string component : {"cuda", "cudnn", "nccl"}) {
      const auto found = recipe_.constraints.find(component);
      if (found == recipe_.constraints.end() || found->second.origin == Origin::key) continue;
      const VersionConstraint named = found->second;
      for (const std::string& framework : recipe_.frameworks()) {
        const bool is_binding = component == "cuda" && !cuda_is_hint_ && !is_overridden_ &&
                                from_conda_.contains("cuda") == from_conda_.contains(framework);
        if (is_binding || !brings_another(framework, component, named.range)) continue;
        Finding finding = not_honoured(
            named.place,
            fmt::format("{} {} is not followed", display_name(component), named.text()),
            fmt::format("the wheels of {} {} bring their own", display_name(framework),
                        recipe_.range(framework).text()));
        if (component != "cuda") finding.severity = Severity::note;
        note(finding);
        recipe_.constraints.erase(component);
        break;
      }
    }
  }

  [[nodiscard]] bool brings_another(const std::string& framework, const std::string& component,
                                    const VersionRange& named) const {
    const VersionConstraint& asked = recipe_.constraints.at(framework);
    bool brings_own = false;
    for (const Release& build : catalog_.releases_of(framework)) {
      if (!asked.range.overlaps(build.versions) || !build.uses_gpu || !is_for(build, machine_) ||
          (!asked.build.empty() && asked.build != build.build)) {
        continue;
      }
      if (build.accepts(component).overlaps(named) &&
          (component == "cuda" || !build.bundles("cuda"))) {
        return false;
      }
      brings_own = brings_own || build.bundles("cuda");
    }
    return brings_own;
  }

  static constexpr const char* own_copy = "left to the stack, which has its own of these";
  static constexpr const char* with_cuda =
      "left to the stack, whose framework and CUDA bring these";

  Recipe& recipe_;
  const Machine& machine_;
  const Catalog& catalog_;
  const PackageTables& tables_;
  std::set<std::string> from_conda_;
  std::vector<Entry> nvidias_wheels_;
  std::map<std::string, Strings> left_out_;
  bool wants_cpu_ = false;
  bool wants_cuda_ = false;
  bool cuda_is_hint_ = false;  ///< It comes from a line that pip would pass over if it did not fit.
  bool has_jaxlib_ = false;    ///< The versions of JAX so far are jaxlib's.
  bool is_overridden_ = false;  ///< A key of the recipe has replaced one of the project's pins.
};

}  // namespace

Recipe interpret(Recipe recipe, const Machine& machine, const Catalog& catalog) {
  if (recipe.names_packages()) Interpreter(recipe, machine, catalog).run();
  return recipe;
}

}  // namespace gpusetup
