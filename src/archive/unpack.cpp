#include "archive/unpack.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "archive/makeself.h"
#include "base/files.h"
#include "base/finding.h"
#include "base/text.h"

namespace gpusetup {
namespace {

/// Where a member goes in the tree; nothing if it is left out.
using Placement = std::function<std::optional<std::string>(const std::string&)>;

std::optional<std::string> as_it_is(const std::string& path) { return path; }

/// "a/b/c" as "a" and "b/c".
std::pair<std::string, std::string> split_root(const std::string& path) {
  const std::size_t slash = path.find('/');
  if (slash == std::string::npos) return {path, ""};
  return {path.substr(0, slash), path.substr(slash + 1)};
}

std::optional<std::string> without_root(const std::string& path) {
  std::string rest = split_root(path).second;
  return rest.empty() ? std::nullopt : std::optional(std::move(rest));
}

/// The profilers, their Java, the manuals and the installer's own scripts: gigabytes that no
/// recipe of a toolkit asks for.
bool is_left_out(const std::string& name) {
  constexpr std::array starts = {
      "jre",     "doc",       "libnsight", "libnvvp",     "nsight",
      "install", "uninstall", "cuda_nvvp", "cuda_nsight", "cuda_documentation"};
  return std::ranges::any_of(starts,
                             [&](const char* start) { return lower(name).starts_with(start); });
}

std::optional<std::string> in_toolkit(const std::string& package, const std::string& path) {
  if (path.empty() || is_left_out(package) || is_left_out(path)) return std::nullopt;
  return fmt::format("toolkit/{}/{}", package, path);
}

/// From CUDA 10.1 an installer holds its packages side by side in `builds/`, with the driver.
std::optional<std::string> from_builds(const std::string& path) {
  const auto [top, below] = split_root(path);
  const auto [package, rest] = split_root(below);
  if (top != "builds" || rest.empty()) return std::nullopt;
  if (package == "cuda-samples" || package == "cuda_samples") return "samples/" + rest;
  const bool is_toolkit = package.starts_with("cuda") || package.starts_with("lib") ||
                          package == "cublas" || package == "cccl";
  return is_toolkit ? in_toolkit(package, rest) : std::nullopt;
}

/// A member's path without any "./", or a refusal if it is absolute or climbs.
std::string checked(const std::string& path) {
  Strings parts;
  for (const fs::path& part : fs::path(path)) {
    if (part == ".." || part == "/") {
      throw UnsafeArchive(fmt::format("`{}` leads outside its folder", path));
    }
    if (!part.empty() && part != ".") parts.push_back(part.string());
  }
  return join(parts, "/");
}

class Unpacker {
 public:
  Unpacker(const fs::path& file, const fs::path& folder, Progress& progress)
      : file_(file),
        size_(fs::file_size(file)),
        tree_(folder),
        task_(progress, "unpacking " + file.filename().string()) {}

  Contents run(Layout layout) {
    if (layout == Layout::installer) {
      unpack_installer();
    } else {
      unpack_archive(layout == Layout::rooted ? without_root : as_it_is);
    }
    Contents contents = tree_.finish();
    // A conda package may be empty, and exist only for what it depends on.
    if (contents.empty() && layout != Layout::plain) {
      throw BadArchive("it holds nothing in the layout of NVIDIA's files");
    }
    return contents;
  }

 private:
  void unpack_archive(const Placement& placement) {
    ArchiveReader reader(file_);
    position_ = [&reader] { return reader.input_position(); };
    // A .conda file is a zip of two archives; the other one holds only metadata.
    const bool is_nested = file_.extension() == ".conda";
    while (const auto member = reader.next()) {
      if (!is_nested) {
        add(reader, *member, placement);
      } else if (member->path.starts_with("pkg-")) {
        add_all(reader.content(), as_it_is);
      }
    }
    if (is_nested || tree_.holds("info/index.json")) tree_.remove_folder("info");
  }

  void unpack_installer() {
    std::ifstream input(file_, std::ios::binary);
    std::vector<char> block(std::size_t{256} << 10);
    ArchiveReader reader(makeself_payload([&] {
      input.read(block.data(), static_cast<std::streamsize>(block.size()));
      return std::string_view(block.data(), static_cast<std::size_t>(input.gcount()));
    }));
    position_ = [&reader] { return reader.input_position(); };
    // Up to CUDA 10.0 the toolkit and the samples are installers inside the installer.
    while (const auto member = reader.next()) {
      const std::string name = fs::path(member->path).filename().string();
      if (name.ends_with(".run") && name.starts_with("cuda-linux")) {
        add_all(makeself_payload(reader.content()),
                [](const std::string& path) { return in_toolkit("cuda", path); });
      } else if (name.ends_with(".run") && name.starts_with("cuda-samples")) {
        add_all(makeself_payload(reader.content()),
                [](const std::string& path) { return "samples/" + path; });
      } else {
        add(reader, *member, from_builds);
      }
    }
  }

  void add_all(ByteSource archive, const Placement& placement) {
    ArchiveReader reader(std::move(archive));
    while (const auto member = reader.next()) add(reader, *member, placement);
  }

  void add(ArchiveReader& reader, const Member& member, const Placement& placement) {
    const auto path = placement(checked(member.path));
    if (!path) return;
    switch (member.kind) {
      case Member::Kind::file:
        tree_.add_file(*path, member.executable, [this, content = reader.content()] {
          task_.advance(position_(), size_);
          return content();
        });
        break;
      case Member::Kind::folder:
        tree_.add_folder(*path);
        break;
      case Member::Kind::symbolic_link:
        tree_.add_link(*path, member.target);
        break;
      case Member::Kind::hard_link:
        // A link to a member that was left out is left out with it.
        if (const auto target = placement(checked(member.target))) {
          tree_.add_hard_link(*path, *target);
        }
        break;
      case Member::Kind::special:
        throw UnsafeArchive(fmt::format("`{}` is a device or a pipe", member.path));
    }
  }

  fs::path file_;
  std::uint64_t size_;
  TreeWriter tree_;
  ProgressTask task_;
  std::function<std::uint64_t()> position_;
};

}  // namespace

bool is_conda_package(const std::string& file_name) {
  return file_name.ends_with(".conda") || file_name.ends_with(".tar.bz2");
}

Contents unpack(const fs::path& file, Layout layout, const fs::path& folder, Progress& progress) {
  const std::string name = file.filename().string();
  try {
    return Unpacker(file, folder, progress).run(layout);
  } catch (const UnsafeArchive& error) {
    fail(Exit::download, {.code = "unsafe-archive",
                          .summary = fmt::format("`{}` is not safe to unpack", name),
                          .cause = error.what(),
                          .remedy = "use another file, and tell whoever made this one"});
  } catch (const BadArchive& error) {
    fail(Exit::download,
         {.code = "bad-archive",
          .summary = fmt::format("cannot unpack `{}`", name),
          .cause = error.what(),
          .remedy = "its hash is right, so check that the address is of the file you meant: a tar, "
                    "zip, 7z or conda archive"});
  }
}

}  // namespace gpusetup
