#include "archive/unpack.h"

#include <fmt/core.h>

#include "archive/disk_image.h"
#include "archive/installer_layouts.h"
#include "archive/makeself.h"
#include "archive/self_extractor.h"
#include "base/files.h"
#include "base/finding.h"
#include "base/text.h"

namespace gpusetup {
namespace {

/// Where a member goes in the tree; nothing if it is left out.
using Placement = std::function<std::optional<std::string>(const std::string&)>;

std::optional<std::string> as_it_is(const std::string& path) { return path; }

std::optional<std::string> without_root(const std::string& path) {
  std::string rest = split_root(path).second;
  return rest.empty() ? std::nullopt : std::optional(std::move(rest));
}

/// A member's path without any "./", or a refusal if it is absolute or climbs.
std::string checked(const std::string& path) {
  Strings parts;
  for (const fs::path& part : fs::path(path)) {
    if (part == ".." || part.has_root_path()) {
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
        scratch_(folder.parent_path()),
        tree_(folder),
        task_(progress, "unpacking " + file.filename().string()) {}

  Contents run(Layout layout) {
    skips_profilers_ = layout == Layout::installer;
    if (is_installer(layout) && is_windows_program(file_)) {
      unpack_self_extractor();
    } else if (is_installer(layout) && is_disk_image(file_)) {
      unpack_disk_image();
    } else if (is_installer(layout)) {
      unpack_makeself();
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

  void unpack_self_extractor() {
    const std::int64_t start = find_7z_archive(file_);
    try {
      ArchiveReader reader(file_, start);
      position_ = [&reader] { return reader.input_position(); };
      while (const auto member = reader.next()) add(reader, *member, from_windows_installer);
    } catch (const UnsafeArchive&) {
      throw;
    } catch (const BadArchive& error) {
      // libarchive knows only the commonest of 7z's chains of codecs.
      const ScratchFolder extracted(scratch_);
      extract_with_7zip(file_, extracted.path(), error.what());
      add_extracted(extracted.path());
    }
  }

  void add_extracted(const fs::path& folder) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
      const auto path =
          from_windows_installer(entry.path().lexically_relative(folder).generic_string());
      if (!is_kept(path) || entry.is_symlink() || !entry.is_regular_file()) continue;
      tree_.add_file(*path, false, file_source(entry.path()));
    }
  }

  void unpack_disk_image() {
    const MountedImage image(file_, scratch_, find_computer(platform::environment()));
    position_ = [] { return std::uint64_t{0}; };
    for (const fs::path& payload :
         list_folder(image.path() / "CUDAMacOSXInstaller.app/Contents/Resources/payload")) {
      if (payload.string().ends_with(".tar.gz")) {
        add_all(file_source(payload), from_macos_installer);
      }
    }
  }

  void unpack_makeself() {
    ArchiveReader reader(makeself_payload(file_source(file_)));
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

  [[nodiscard]] bool is_kept(const std::optional<std::string>& path) const {
    return path && !(skips_profilers_ && is_of_profiler(*path));
  }

  void add_all(ByteSource archive, const Placement& placement) {
    ArchiveReader reader(std::move(archive));
    while (const auto member = reader.next()) add(reader, *member, placement);
  }

  void add(ArchiveReader& reader, const Member& member, const Placement& placement) {
    const auto path = placement(checked(member.path));
    if (!is_kept(path)) return;
    switch (member.kind) {
      case Member::Kind::file:
        tree_.expect_bytes(member.size);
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
        if (const auto target = placement(checked(member.target)); is_kept(target)) {
          tree_.add_hard_link(*path, *target);
        }
        break;
      case Member::Kind::special:
        throw UnsafeArchive(fmt::format("`{}` is a device or a pipe", member.path));
    }
  }

  fs::path file_;
  std::uint64_t size_;
  fs::path scratch_;
  TreeWriter tree_;
  ProgressTask task_;
  std::function<std::uint64_t()> position_;
  bool skips_profilers_ = false;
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
