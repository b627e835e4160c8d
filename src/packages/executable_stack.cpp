#include "packages/executable_stack.h"

#include "archive/tree.h"
#include "base/digest.h"
#include "base/files.h"
#include "packages/elf.h"
#include "packages/installed.h"

namespace gpusetup {
namespace {

constexpr char executable_flag = 1;  // PF_X

/// Where the flags of a 64-bit ELF file's PT_GNU_STACK are, if they ask for an executable stack.
std::optional<std::uint64_t> find_stack_request(const fs::path& library) {
  constexpr std::uint64_t gnu_stack = 0x6474e551;
  for (const ElfSegment& segment : read_segments(library)) {
    if (segment.type == gnu_stack && (segment.flags & executable_flag) != 0) {
      return segment.header_offset + 4;
    }
  }
  return std::nullopt;
}

/// Edits a copy and renames it, so that a running program and a hard link keep the old file.
Digest clear_flag(const fs::path& library, std::uint64_t offset) {
  const fs::path draft = library.string() + ".gpusetup-new";
  OutputFile output(draft);
  Hasher hasher;
  std::uint64_t position = 0;
  read_blocks(library, [&](std::string_view bytes) {
    std::string block(bytes);
    if (offset >= position && offset - position < block.size()) {
      block[offset - position] ^= executable_flag;
    }
    position += block.size();
    hasher.add(block);
    output.write(block);
  });
  output.close();
  fs::permissions(draft, fs::status(library).permissions());
  mark_untouched(draft);
  platform::sync_file(draft);
  platform::move(draft, library);
  return hasher.finish();
}

}  // namespace

bool refuses_executable_stacks(const Machine& machine) { return machine.glibc >= Version({2, 41}); }

bool clear_executable_stacks(const fs::path& site) {
  bool any_changed = false;
  for (const InstalledPackage& package : list_packages(site)) {
    if (!package.is_surely_from_wheel()) continue;
    std::vector<RecordedFile> files = package.files();
    for (RecordedFile& file : files) {
      if (!file.path.ends_with(".so") && !has(file.path, ".so.")) continue;
      const fs::path library = package.place_of(file);
      if (const auto offset =
              platform::file_facts(library) ? find_stack_request(library) : std::nullopt) {
        file.hash = clear_flag(library, *offset).record_text();
        package.save_files(files);
        any_changed = true;
      }
    }
  }
  return any_changed;
}

}  // namespace gpusetup
