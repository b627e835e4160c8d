#include "archive/unpack.h"

#include <fmt/core.h>
#include <vector>

#include "archive/disk_image.h"
#include "archive/installer_layouts.h"
#include "archive/makeself.h"
#include "archive/self_extractor.h"
#include "archive/zip_stream.h"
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

/// A member's path without any "./". Throws UnsafeArchive if it is absolute or contains "..".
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
  Unpacker(const std::string& name, std::optional<std::uint64_t> size, Layout layout,
           const fs::path& folder, Progress& progress)
      : size_(size),
        layout_(layout),
        is_nested_(name.ends_with(".conda")),
        scratch_(folder.parent_path()),
        tree_(folder,
              layout == Layout::wheel ? TreeWriter::Files::writable : TreeWriter::Files::read_only),
        task_(progress, "unpacking " + name) {}

  Contents run(const fs::path& file) {
    if (!is_installer(layout_)) {
      unpack_archive(ArchiveReader(file));
    } else if (is_windows_program(file)) {
      unpack_self_extractor(file);
    } else if (is_disk_image(file)) {
      unpack_disk_image(file);
    } else {
      unpack_makeself(file_source(file));
    }
    return finish();
  }

  Contents run(const ByteSource& bytes) {
    using Stream = ArchiveReader::Stream;
    if (is_installer(layout_)) {
      unpack_makeself(bytes);
    } else if (layout_ == Layout::wheel) {
      unpack_wheel(ZipStream(bytes));
    } else {
      unpack_archive(ArchiveReader(bytes, is_nested_ ? Stream::conda_package : Stream::tar));
    }
    return finish();
  }

 private:
  Contents finish() {
    Contents contents = tree_.finish();
    // A conda package may be empty, and exist only for what it depends on.
    if (contents.empty() && layout_ != Layout::plain && layout_ != Layout::wheel) {
      throw BadArchive("it holds nothing in the layout of NVIDIA's files");
    }
    return contents;
  }

  void unpack_archive(ArchiveReader&& reader) {
    position_ = [&reader] { return reader.bytes_read(); };
    while (const auto member = reader.next()) {
      if (!is_nested_) {
        add(reader, *member, layout_ == Layout::rooted ? without_root : as_it_is);
      } else if (member->path.starts_with("pkg-")) {
        add_all(reader.content(), as_it_is);
      }
    }
    if (layout_ == Layout::wheel) return;
    if (is_nested_ || tree_.holds("info/index.json")) tree_.remove_folder("info");
  }

  /// Other tools go by the index alone, so a wheel whose index differs is left to libarchive.
  void unpack_wheel(ZipStream&& zip) {
    std::vector<std::pair<std::uint64_t, std::size_t>> members;  // Offsets, and hashes of paths.
    const std::hash<std::string> hash;
    while (const auto path = zip.next()) {
      members.emplace_back(zip.member_offset(), hash(*path));
      if (path->ends_with('/')) {
        tree_.add_folder(checked(*path));
        continue;
      }
      tree_.add_file(checked(*path), false, [&] {
        task_.advance(zip.bytes_read(), size_);
        return zip.read();
      });
    }
    std::vector<std::pair<std::uint64_t, std::size_t>> listed;
    while (const auto entry = zip.next_in_index()) {
      listed.emplace_back(entry->offset, hash(entry->path));
      if (listed.size() > members.size()) break;
      if (entry->executable) tree_.make_executable(checked(entry->path));
    }
    std::ranges::sort(listed);
    if (listed != members) throw BadArchive("its index does not list its members");
  }

  void unpack_self_extractor(const fs::path& file) {
    const std::int64_t start = find_7z_archive(file);
    try {
      ArchiveReader reader(file, start);
      position_ = [&reader] { return reader.bytes_read(); };
      while (const auto member = reader.next()) add(reader, *member, from_windows_installer);
    } catch (const UnsafeArchive&) {
      throw;
    } catch (const BadArchive& error) {
      // libarchive knows only the commonest of 7z's chains of codecs.
      const ScratchFolder extracted(scratch_);
      extract_with_7zip(file, extracted.path(), error.what());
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

  void unpack_disk_image(const fs::path& file) {
    const MountedImage image(file, scratch_, find_computer(platform::environment()));
    position_ = [] { return std::uint64_t{0}; };
    for (const fs::path& payload :
         list_folder(image.path() / "CUDAMacOSXInstaller.app/Contents/Resources/payload")) {
      if (payload.string().ends_with(".tar.gz")) {
        add_all(file_source(payload), from_macos_installer);
      }
    }
  }

  void unpack_makeself(const ByteSource& installer) {
    ArchiveReader reader(makeself_payload(installer));
    position_ = [&reader] { return reader.bytes_read(); };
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
    return path && !(layout_ == Layout::installer && is_of_profiler(*path));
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
        if (layout_ == Layout::wheel) {  // A wheel has no links: pip writes the target as text.
          tree_.add_file(*path, member.executable, text_source(member.target));
        } else {
          tree_.add_link(*path, member.target);
        }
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

  std::optional<std::uint64_t> size_;
  Layout layout_;
  bool is_nested_;  ///< A .conda file is a zip of two archives: the files, and metadata.
  fs::path scratch_;
  TreeWriter tree_;
  ProgressTask task_;
  std::function<std::uint64_t()> position_;
};

}  // namespace

Contents unpack(const ArrivingFile& file, Layout layout, const fs::path& folder,
                Progress& progress) {
  return Unpacker(file.name, file.size, layout, folder, progress).run(file.bytes);
}

Contents unpack(const fs::path& file, Layout layout, const fs::path& folder, Progress& progress) {
  const std::string name = file.filename().string();
  try {
    return Unpacker(name, fs::file_size(file), layout, folder, progress).run(file);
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
