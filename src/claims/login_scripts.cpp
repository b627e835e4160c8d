#include "claims/login_scripts.h"

#include "base/digest.h"
#include "base/files.h"
#include "claims/profile_block.h"
#include "machine/computer.h"

namespace gpusetup {
namespace {

fs::path script_in(const fs::path& folder, const std::string& name, Shell shell) {
  return folder / (name + (shell == Shell::fish ? ".fish" : ".sh"));
}

std::string hook_text(const fs::path& folder, Shell shell) {
  return make_block(script_in(folder, "shared", shell), shell);
}

void write_for_all(const fs::path& file, const std::string& text) {
  update_file(file, text);
  fs::permissions(file, static_cast<fs::perms>(0644));
}

}  // namespace

fs::path login_script() {
  return find_computer(platform::environment()).file("/etc/profile.d/gpusetup.sh");
}

void write_shared_scripts(const fs::path& folder, const std::optional<Environment>& environment) {
  for (const Shell shell : {Shell::sh, Shell::fish}) {
    if (environment) {
      write_for_all(script_in(folder, "shared", shell), to_default_script(*environment, shell));
      write_for_all(script_in(folder, "login", shell), hook_text(folder, shell));
    } else if (fs::exists(script_in(folder, "shared", shell))) {
      fs::remove(script_in(folder, "login", shell));
      fs::remove(script_in(folder, "shared", shell));
    }
  }
}

void add_login_scripts(const fs::path& folder, WantedFiles& wanted) {
  const auto add = [&](const fs::path& file, Shell shell) {
    const std::string text = hook_text(folder, shell);
    wanted[file.string()] = {{.to = login_script().string(), .scope = Scope::system},
                             script_in(folder, "login", shell),
                             {.sha256 = sha256_of(text), .size = text.size()}};
  };
  add(login_script(), Shell::sh);
  const fs::path fish = login_script().parent_path().parent_path() / "fish";
  if (fs::is_directory(fish)) add(fish / "conf.d/gpusetup.fish", Shell::fish);
}

}  // namespace gpusetup
