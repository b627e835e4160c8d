#include "install/toolkit_layout.h"

#include "base/files.h"
#include "base/text.h"

namespace gpusetup {

namespace {

std::string moved_on_windows(std::string path) {
  if (path.starts_with("Library/")) {
    path = split_root(path).second;  // conda's prefix for all but Python.
  }
  const fs::path folder = fs::path(path).parent_path();
  const std::string name = fs::path(path).filename().string();
  if (path.starts_with("visual_studio_integration/")) return "extras/" + path;
  if (name.starts_with("libdevice.")) return "nvvm/libdevice/" + name;
  if (folder == "lib" && name.ends_with(".lib")) return "lib/x64/" + name;
  if ((folder == "lib" || folder.empty()) && name.ends_with(".dll")) return "bin/" + name;
  return path == "Library" ? "." : path;
}

}  // namespace

std::string ToolkitLayout::moved(const std::string& path) const {
  if (os_ == Os::windows) return moved_on_windows(path);
  if (os_ == Os::macos) return path;
  const std::string top = path.substr(0, path.find('/'));
  const std::string rest = path.substr(top.size());
  // conda-forge keeps libdevice among the libraries, where no compiler looks for it.
  if (top == "lib" && rest.starts_with("/libdevice")) return "nvvm/libdevice" + rest;
  if (top == "lib" || top == "lib64") return target_ + "/lib" + rest;
  if (top == "include") return target_ + "/include" + rest;
  return path;
}

std::optional<std::pair<std::string, TreeEntry>> ToolkitLayout::place(const std::string& path,
                                                                      TreeEntry entry) const {
  std::string destination = moved(path);
  if (entry.kind == TreeEntry::Kind::link) {
    std::string target =
        (fs::path(path).parent_path() / entry.target).lexically_normal().generic_string();
    if (target.ends_with('/')) target.pop_back();
    target = moved(target);
    if (target == destination) return std::nullopt;
    entry.target =
        fs::path(target).lexically_relative(fs::path(destination).parent_path()).generic_string();
  }
  return std::pair(std::move(destination), std::move(entry));
}

Contents ToolkitLayout::frame() const {
  const TreeEntry folder{.kind = TreeEntry::Kind::folder};
  if (os_ != Os::linux) return {{"bin", folder}};
  const TreeEntry to_libraries{.kind = TreeEntry::Kind::link, .target = target_ + "/lib"};
  return {{target_ + "/include", folder},
          {target_ + "/lib", folder},
          {"include", {.kind = TreeEntry::Kind::link, .target = target_ + "/include"}},
          {"lib", to_libraries},
          {"lib64", to_libraries}};
}

}  // namespace gpusetup
