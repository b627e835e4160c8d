#include "install/installer.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/collections.h"
#include "base/files.h"
#include "install/claims.h"
#include "install/host_compiler.h"
#include "install/linker.h"
#include "install/python_packages.h"
#include "plan/folders.h"

namespace gpusetup {
namespace {

ExtraFolders find_extra_folders(const Lock& lock, const fs::path& root) {
  ExtraFolders extra;
  const auto add = [](Strings& folders, const fs::path& folder) {
    if (fs::is_directory(folder)) add_once(folders, folder.lexically_normal().string());
  };
  if (!lock.wheels.provides.empty()) {
    // Some TensorFlow releases cannot find these by themselves, and for every framework a CUDA on
    // the user's own library path would otherwise win over them.
    for (const fs::path& wheel : list_folder(site_packages(lock, root) / "nvidia")) {
      add(extra.libraries, wheel / "lib");
    }
  }
  add(extra.libraries, StackFolders{root}.cuda() / "extras/CUPTI/lib64");
  for (const Artifact& file : lock.files.artifacts) {
    add(extra.programs, root / file.into / "bin");
    add(extra.libraries, root / file.into / "lib64");
    add(extra.libraries, root / file.into / "lib");
  }
  return extra;
}

class Installer {
 public:
  Installer(const Job& job, Toolbox& tools)
      : job_(job),
        lock_(job.lock),
        tools_(tools),
        stacks_(tools.home),
        folders_{job.generation.root},
        before_(stacks_.current(lock_.name)),
        unfinished_(std::ranges::count(job.steps, Action::make_current, &Step::action) > 0),
        applied_{.generation = job.generation} {}

  Installer(const Installer&) = delete;
  Installer& operator=(const Installer&) = delete;
  ~Installer() {
    if (unfinished_) stacks_.discard(job_.generation);
  }

  Applied run() {
    if (unfinished_) {
      fs::remove_all(folders_.root);  // What a killed run left.
    } else {
      applied_.status = job_.generation.record().status;
      applied_.findings = find_drift(lock_, job_.generation);
    }
    for (std::size_t index = 0; index < job_.steps.size(); ++index) {
      const Step& step = job_.steps[index];
      tools_.progress.say(fmt::format("[{}/{}] {}", index + 1, job_.steps.size(), step.summary));
      try {
        carry_out(step.action);
      } catch (const fs::filesystem_error& error) {
        fail(Exit::install,
             {.code = "install-failed",
              .summary = "could not " + step.summary,
              .cause = fmt::format("`{}`: {}", error.path1().string(), error.code().message()),
              .remedy = "make room or correct the permissions, then run the same command"});
      }
    }
    append(applied_.findings, Claims(tools_.home).reconcile());
    return applied_;
  }

 private:
  void carry_out(Action action) {
    switch (action) {
      case Action::download:
        return tools_.store.acquire(lock_.artifacts());
      case Action::create_python:
        return tools_.micromamba.create(folders_.python(), lock_.python.artifacts);
      case Action::create_compiler:
        tools_.micromamba.create(folders_.compiler(), lock_.compiler.artifacts);
        return finish_compiler(folders_, lock_.arch);
      case Action::link_files:
        return link();
      case Action::install_wheels:
        return install_wheels();
      case Action::repair_files:
        return repair();
      case Action::verify:
        return verify();
      case Action::make_current:
        return make_current();
      case Action::activate:
        return activate();
    }
  }

  [[nodiscard]] const Variables& user_variables() const {
    return tools_.fetcher.settings().environment;
  }

  [[nodiscard]] Record record() const {
    if (!unfinished_) return job_.generation.record();
    return {.versions = lock_.versions(),
            .status = applied_.status,
            .environment =
                stack_environment(lock_, folders_.root, find_extra_folders(lock_, folders_.root)),
            .python_packages = installed_packages(lock_, folders_.root)};
  }

  [[nodiscard]] Variables stack_variables() const {
    return record().environment.applied_to(user_variables());
  }

  void link() {
    save_contents(job_.generation.contents_file(), link_files(lock_, tools_.store, folders_.root));
  }

  void install_wheels() {
    tools_.uv.install(folders_.interpreter(),
                      Version::leading(lock_.python.versions.at("python")).value_or(Version()),
                      lock_.wheels.artifacts, stack_variables());
  }

  /// In place, so that what the user has installed in the Python environment stays.
  void repair() {
    std::vector<Artifact> archives = lock_.artifacts();
    std::erase_if(archives, [](const Artifact& file) { return file.layout == Layout::none; });
    // An edit through a hard link changes the store's copy too.
    tools_.store.acquire(archives, Scrutiny::hashes);
    link();
    applied_.changed = true;
  }

  void verify() {
    const Verification verification = verify_stack({.lock = lock_,
                                                    .generation = job_.generation,
                                                    .host = job_.host,
                                                    .variables = stack_variables(),
                                                    .scratch = tools_.home.scratch()},
                                                   tools_.progress);
    applied_.checks = verification.checks;
    applied_.status = verification.status();
    append(applied_.findings, verification.findings(lock_, job_.strict));
    rejected_ = verification.is_rejected(job_.strict);
    if (!unfinished_) job_.generation.set_status(applied_.status);
  }

  void make_current() {
    const auto old_lock = before_ && fs::exists(before_->record_file())
                              ? load_lock(before_->lock_file())
                              : std::nullopt;
    if (rejected_ && old_lock && before_->record().status != Status::failed) {
      applied_.generation = *before_;
      applied_.discarded = true;
      return;
    }
    const Record built = record();
    save_lock(job_.generation.lock_file(), lock_);
    job_.generation.save(built);
    if (old_lock) append(applied_.findings, find_left_behind(*old_lock, *before_, built));
    stacks_.make_current(job_.generation);
    unfinished_ = false;
    applied_.changed = true;
  }

  void activate() {
    if (rejected_ || applied_.status == Status::failed) return;
    append(applied_.findings,
           Claims(tools_.home).activate(lock_.name, find_profile(user_variables())));
    applied_.changed = true;
  }

  const Job& job_;
  const Lock& lock_;
  Toolbox& tools_;
  Stacks stacks_;
  StackFolders folders_;
  std::optional<Generation> before_;
  bool unfinished_;
  bool rejected_ = false;
  Applied applied_;
};

}  // namespace

Applied install(const Job& job, Toolbox& tools) { return Installer(job, tools).run(); }

}  // namespace gpusetup
