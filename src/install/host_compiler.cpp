#include "install/host_compiler.h"

#include <fmt/format.h>

#include "base/files.h"
#include "environment/environment.h"
#include "packages/installed.h"

namespace gpusetup {
namespace {

/// conda writes the compiler's own folder into GCC's `specs` as it is, where a space would end it.
void escape_folder_in_specs(const fs::path& compiler) {
  std::string escaped;
  for (const char letter : compiler.string()) {
    if (has(" \t\\%|{};", std::string(1, letter))) escaped += '\\';
    escaped += letter;
  }
  for (const fs::path& target : list_folder(compiler / "lib/gcc")) {
    for (const fs::path& version : list_folder(target)) {
      if (const auto specs = try_read_file(version / "specs")) {
        replace_file(version / "specs", replace_all(*specs, compiler.string(), escaped));
      }
    }
  }
}

void link_to(const fs::path& target, const fs::path& link) {
  const fs::path relative = target.lexically_relative(link.parent_path());
  if (fs::is_symlink(link) && fs::read_symlink(link) == relative) return;
  fs::create_directories(link.parent_path());
  const fs::path draft = link.string() + ".gpusetup-new";
  fs::remove(draft);
  fs::create_symlink(relative, draft);
  platform::move(draft, link);
}

bool nvcc_compiles_hosts_glibc(const Lock& lock, const Machine& host, const Catalog& catalog) {
  const auto cuda = Version::leading(value_of(lock[Part::toolkit].versions, "cuda"));
  return host.glibc && std::ranges::none_of(catalog.cuda, [&](const CudaRelease& release) {
           return lock.provides("nvcc") && cuda && release.version.line() == cuda->line() &&
                  release.glibc_compile && host.glibc->line() > *release.glibc_compile;
         });
}

/// conda's GCC sees only its own copy of glibc, and so none of the system's other libraries, whose
/// headers lie among glibc's. The script shows it the system's, where that has headers at all.
std::string compiler_script(const fs::path& program, Arch arch, bool may_use_system) {
  const std::string start = "'" + replace_all(program.string(), "'", R"('\'')") + "'";
  const std::string with_system = fmt::format(
      "if [ -z \"${0}\" ] && [ -e /usr/include/features.h ]; then\n"
      "  exec {1} --sysroot=/ -B/usr/lib/{2}-linux-gnu -idirafter /usr/include/{2}-linux-gnu "
      "\"$@\"\nfi\n",
      portable_variable, start, to_string(arch));
  return fmt::format("#!/bin/sh\n{}exec {} \"$@\"\n", may_use_system ? with_system : "", start);
}

}  // namespace

void finish_compiler(const StackFolders& folders, Arch arch) {
  escape_folder_in_specs(folders.compiler());
  fs::create_directories(folders.compiler_drivers());
  for (const char* name : {"gcc", "g++", "cc", "c++"}) {
    const fs::path program = folders.compiler_program(arch, name);
    link_to(program, folders.compiler_names() / name);
    if (fs::is_regular_file(fs::symlink_status(program))) {
      platform::move(program, folders.compiler_drivers() / program.filename());
    }
  }
}

void escape_folder_in_build_flags(const StackFolders& folders) {
  if (!has(folders.root.string(), " ")) return;
  const std::string addition = R"(
# Added by gpusetup, because setuptools would split the stack's folder at its spaces.
for _name, _flags in list(build_time_vars.items()):
    if _name.endswith(("FLAGS", "SHARED")) or _name in ("CC", "CXX", "OPT"):
        _prefix = build_time_vars["prefix"]
        if isinstance(_flags, str):
            build_time_vars[_name] = _flags.replace(_prefix, _prefix.replace(" ", "\\ "))
)";
  for (const fs::path& modules : list_folder(folders.python().root / "lib")) {
    if (!modules.filename().string().starts_with("python") || fs::is_symlink(modules)) continue;
    for (const fs::path& file : list_folder(modules)) {
      if (!file.filename().string().starts_with("_sysconfigdata") || file.extension() != ".py") {
        continue;
      }
      const std::string text = read_file(file);
      if (!text.ends_with(addition)) replace_file(file, text + addition);
    }
  }
}

void expose_compiler(const Lock& lock, const StackFolders& folders, const Machine& host,
                     const Catalog& catalog) {
  if (!lock[Part::compiler].has_conda_packages()) return;
  const Arch arch = lock.platform.arch;
  const bool may_use_system = nvcc_compiles_hosts_glibc(lock, host, catalog);
  for (const fs::path& driver : list_folder(folders.compiler_drivers())) {
    const fs::path script = folders.compiler() / "bin" / driver.filename();
    if (update_file(script, compiler_script(driver, arch, may_use_system)) ||
        !platform::file_facts(script).value_or(platform::FileFacts()).is_executable) {
      fs::permissions(script, static_cast<fs::perms>(0755));
    }
  }
  if (const fs::path ninja = folders.compiler() / "bin/ninja";
      lock[Part::wheels].is_wanted() && fs::exists(ninja)) {
    link_to(ninja, folders.compiler_names() / "ninja");
  }
}

Findings note_hidden_libraries(const Lock& lock, const StackFolders& folders, const Machine& host,
                               const Catalog& catalog) {
  Finding note{.code = "system-libraries-hidden",
               .severity = Severity::note,
               .summary = "builds in this stack may not find the system's libraries, such as zlib",
               .remedy = "name each that you need in the recipe, as in `conda: [zlib, openssl]`"};
  if (host.glibc && !nvcc_compiles_hosts_glibc(lock, host, catalog)) {
    note.cause =
        fmt::format("their headers lie among those of glibc {}, which this nvcc cannot compile",
                    host.glibc->text());
  } else if (has(folders.root.string(), " ")) {
    note.cause = "CMake cannot learn their folder from a compiler whose path has a space";
  }
  return note.cause.empty() ? Findings() : Findings{note};
}

void prepare_python_for_builds(const Lock& lock, const StackFolders& folders) {
  if (!lock[Part::compiler].has_conda_packages() || !lock[Part::python].is_wanted()) return;
  // A process loads one C++ runtime, and the system's may be older than this GCC's code needs.
  const fs::path runtime = folders.compiler() / "lib/libstdc++.so.6";
  const fs::path pythons = folders.python().root / "lib/libstdc++.so.6";
  if (fs::exists(runtime) && !fs::exists(pythons)) link_to(runtime, pythons);
  if (!value_of(lock.frameworks, "pytorch") || !lock.provides("nvcc")) return;

  // pip hides the stack's packages from a build. An extension must be compiled against the stack's
  // own PyTorch, whatever other one pip has fetched for it, and most do not declare that or more.
  const fs::path site = site_packages(lock, folders.root);
  const std::string path = site.string();
  std::string lines;
  for (const auto& [place, test] : {std::pair("0", "name == 'torch'"), {"99", "path is None"}}) {
    lines += fmt::format(
        "import os, sys, importlib.machinery as m; 'pip-build-env-' in os.environ.get('PYTHONPATH',"
        " '') and sys.meta_path.insert({}, type('Stack', (), dict(find_spec=staticmethod(lambda "
        "name, path=None, target=None, m=m, site=os.fsdecode(bytes.fromhex('{:02x}')): "
        "m.PathFinder.find_spec(name, [site]) if {} else None))))\n",
        place, fmt::join(std::vector<unsigned char>(path.begin(), path.end()), ""), test);
  }
  update_file(site / "gpusetup-builds.pth", lines);
}

}  // namespace gpusetup
