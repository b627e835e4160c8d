#include "workflow/kernel.h"

#include <fmt/format.h>
#include <algorithm>

#include "base/collections.h"
#include "base/files.h"
#include "base/json.h"
#include "environment/shell.h"
#include "install/lasting_paths.h"
#include "packages/installed.h"
#include "store/outer_stacks.h"
#include "tools/pip_build.h"

namespace gpusetup {

namespace {

/// As jupyter_core's `jupyter_data_dir`, or with `--system` the first of its system-wide folders.
fs::path kernels_folder(const Context& context, bool for_all_users) {
  const auto variable = [&](const char* name) -> fs::path {
    return value_of(context.environment, name);
  };
  fs::path data = variable("JUPYTER_DATA_DIR");
  if (!data.empty()) return fs::absolute(data) / "kernels";
  if (platform::is_windows()) {
    data = variable(for_all_users ? "PROGRAMDATA" : "APPDATA");
    if (data.empty()) return user_folder(context.environment) / ".jupyter/data/kernels";
  } else if (for_all_users) {
    data = "/usr/local/share";
  } else if (platform::os() == Os::macos) {
    return user_folder(context.environment) / "Library/Jupyter/kernels";
  } else {
    data = variable("XDG_DATA_HOME");
    if (data.empty()) data = user_folder(context.environment) / ".local/share";
  }
  return fs::absolute(data) / "jupyter" / "kernels";
}

bool is_kernel_of(const fs::path& folder, const LastingFolder& lasting) {
  const Json spec = Json::parse(try_read_file(folder / "kernel.json").value_or(""), nullptr,
                                /*allow_exceptions=*/false);
  const Json::json_pointer mark("/metadata/gpusetup");
  return spec.is_object() && spec.contains(mark) && spec[mark] == lasting.root.string();
}

/// The stack's name as Jupyter allows it, unless that is another kernel's.
fs::path choose_kernel_folder(const fs::path& kernels, const LastingFolder& lasting) {
  std::string name = lower(lasting.root.filename().string());
  for (char& letter : name) {
    if (letter == '+' || !is_ascii(std::string(1, letter))) letter = '-';
  }
  for (const fs::path& folder : list_folder(kernels)) {
    if (is_kernel_of(folder, lasting)) return folder;
  }
  // Jupyter's own default kernel has no folder here, and one of its name would replace it.
  fs::path folder =
      kernels / (name == "python3" || name.starts_with('-') ? "gpusetup-" + name : name);
  for (int number = 1; !list_folder(folder).empty(); ++number) {
    folder =
        kernels / fmt::format("gpusetup-{}{}", name, number == 1 ? "" : fmt::format("-{}", number));
  }
  return folder;
}

Strings recorded_kernels(const LastingFolder& lasting) {
  Strings folders;
  load_json(lasting.kernels(), formats::kernel_record,
            [&](const Json& json) { json.at("folders").get_to(folders); });
  return folders;
}

[[noreturn]] void refuse_kernel(Exit exit, const std::string& name, const std::string& cause,
                                const std::string& remedy) {
  fail(exit, {.code = "no-kernel",
              .summary = fmt::format("cannot make a kernel of `{}`", name),
              .cause = cause,
              .remedy = remedy});
}

/// It then counts as a package of the user's own, which later generations take over.
void install_ipykernel(Context& context, const Generation& generation, const Lock& lock,
                       bool may_write) {
  const std::string remedy = "put `ipykernel` under `packages` in its recipe, and apply that";
  if (!may_write) {
    refuse_kernel(Exit::privilege, generation.name,
                  "it has no ipykernel, and you may not change it", "ask its owner to " + remedy);
  }
  if (context.settings.offline) {
    refuse_kernel(Exit::download, generation.name, "it has no ipykernel, and `--offline` is set",
                  remedy);
  }
  context.progress().say(fmt::format("installing ipykernel in `{}` with pip", generation.name));
  platform::Command pip =
      pip_command(StackFolders{generation.root}.python().interpreter(),
                  generation.environment().applied_to(outside_stacks(context.environment)),
                  {"install", "--no-user", "ipykernel"});
  if (const auto* wheels = std::get_if<Wheels>(&lock[Part::wheels].request);
      wheels != nullptr && !wheels->index.empty()) {
    pip.environment["PIP_INDEX_URL"] = wheels->index;
  }
  if (const platform::Outcome outcome = run_logged(pip); !outcome.succeeded()) {
    refuse_kernel(Exit::install, generation.name,
                  "pip could not install ipykernel: " + describe_failure(outcome),
                  "correct what it names, or " + remedy);
  }
}

}  // namespace

Kernel add_kernel(Context& context, const std::string& name) {
  const fs::path root = named_stack(name, context.readable_homes()).root;
  const Home home(root.parent_path().parent_path().parent_path());
  const bool may_write = platform::can_write(home.root());
  if (context.settings.system) platform::share_new_files();
  const auto home_lock = may_write ? home.lock(context.progress()) : nullptr;
  const Generation generation = stack_to_use(name, {home});
  const auto lock = load_lock(generation.lock_file());
  if (!lock) fail(Exit::bad_input, generation.missing(generation.lock_file()));
  if (!(*lock)[Part::python].is_wanted()) {
    refuse_kernel(Exit::bad_input, name, "it has no Python",
                  "name a `python` in its recipe, and apply that");
  }

  Kernel kernel;
  if (!installed_packages(*lock, generation.root).contains("ipykernel")) {
    install_ipykernel(context, generation, *lock, may_write);
    kernel.changed = true;
  }
  const LastingFolder lasting = LastingFolder::of(generation);
  if (may_write) kernel.findings = update_lasting_paths(home, name);
  if (!fs::exists(lasting.python())) {
    refuse_kernel(Exit::privilege, name, fmt::format("`{}` is missing", lasting.python().string()),
                  "its owner must apply its recipe again");
  }

  kernel.folder =
      choose_kernel_folder(kernels_folder(context, context.settings.system && may_write), lasting);
  if (may_write) {
    Strings folders = recorded_kernels(lasting);
    add_once(folders, kernel.folder.string());
    save_json(lasting.kernels(), formats::kernel_record, {{"folders", folders}});
  }
  Json spec = {{"display_name", name + " (gpusetup)"}, {"language", "python"}};
  spec["argv"] =
      Strings{lasting.python().string(), "-m", "ipykernel_launcher", "-f", "{connection_file}"};
  spec["metadata"] = {{"debugger", true}, {"gpusetup", lasting.root.string()}};
  kernel.changed = update_file(kernel.folder / "kernel.json", to_text(spec)) || kernel.changed;
  return kernel;
}

Findings remove_kernels(const Context& context, const std::string& name) {
  const LastingFolder lasting{context.home().current() / name};
  if (!fs::exists(lasting.kernels())) return {};
  Strings folders;
  try {
    folders = recorded_kernels(lasting);
  } catch (const Failure&) {
    // With the record damaged, the user's own folder is the place to look.
    for (const fs::path& folder :
         try_list_folder(kernels_folder(context, context.settings.system))) {
      folders.push_back(folder.string());
    }
  }
  Findings findings;
  for (const std::string& folder : folders) {
    const std::string problem = is_kernel_of(folder, lasting) ? try_remove_tree(folder) : "";
    if (problem.empty()) continue;
    findings.push_back(
        {.code = "files-left",
         .severity = Severity::warning,
         .summary = fmt::format("Jupyter's kernel for `{}` could not be deleted", name),
         .cause = problem,
         .remedy = fmt::format("delete `{}`", folder)});
  }
  fs::remove(lasting.kernels());
  return findings;
}

}  // namespace gpusetup
