// nvcc embeds each module as a "fatbin": a header, and then an entry for each target. An entry has
// a header of its own before its code. Only the code is ever compressed, so it is skipped unread.
#include "packages/gpu_code.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/collections.h"
#include "base/files.h"

namespace gpusetup {
namespace {

/// The magic number, then format 1, then the size of this header.
constexpr std::string_view fatbin_signature{"\x50\xED\x55\xBA\x01\x00\x10\x00", 8};
constexpr std::size_t fatbin_header_size = 16;
constexpr std::size_t entry_header_size = 64;
// Real files stay far below these, which bound the memory that a damaged one can take.
constexpr std::size_t most_targets = 128;
constexpr std::size_t most_target_sets = 1024;

/// The bytes of a file at any position, of which only one block is in memory.
class FileWindow {
 public:
  explicit FileWindow(const fs::path& file) : input_(file) {}

  /// What is known from `position` on: at least `wanted` bytes, unless the file ends first.
  std::string_view from(std::uint64_t position, std::size_t wanted) {
    if (position < start_ || position + wanted > start_ + block_.size()) {
      // After a jump, another jump is likely to follow, so little is read.
      constexpr std::uint64_t after_jump = 8192;
      const bool is_jump = position > start_ + block_.size();
      start_ = position;
      block_ = input_.seek(static_cast<std::int64_t>(position), SEEK_SET) < 0
                   ? std::string_view()
                   : input_.read(is_jump ? after_jump : UINT64_MAX);
    }
    return block_.substr(position - start_);
  }

  std::optional<std::uint64_t> find(std::string_view text, std::uint64_t position) {
    for (;;) {
      const std::string_view bytes = from(position, text.size());
      if (bytes.size() < text.size()) return std::nullopt;
      // The second byte is far rarer in real files than the first, which is the letter P.
      for (std::size_t at = bytes.find(text[1], 1); at != std::string_view::npos;
           at = bytes.find(text[1], at + 1)) {
        if (bytes.substr(at - 1).starts_with(text)) return position + at - 1;
      }
      position += bytes.size() - text.size() + 1;
    }
  }

 private:
  InputFile input_;
  std::string_view block_;
  std::uint64_t start_ = 0;
};

struct FatbinEntry {
  std::string_view header;

  [[nodiscard]] std::uint64_t field(std::size_t offset, std::size_t size) const {
    return little_endian(header.substr(offset, size));
  }
  [[nodiscard]] std::uint64_t own_size() const { return field(4, 4); }
  [[nodiscard]] std::uint64_t stored_size() const { return field(8, 8); }

  /// Nothing for an entry that no driver runs, such as the input of link-time optimisation.
  [[nodiscard]] std::optional<CodeTarget> target() const {
    constexpr std::uint64_t ptx = 1;
    constexpr std::uint64_t cubin = 2;
    constexpr std::uint64_t exact_flag = 0x100000;
    constexpr std::uint64_t family_flag = 0x200000;
    constexpr std::uint64_t highest_number = 999;
    const std::uint64_t kind = field(0, 2);
    const std::uint64_t number = field(28, 4);
    if ((kind != ptx && kind != cubin) || number > highest_number || is_empty(kind == ptx)) {
      return std::nullopt;
    }
    CodeTarget target{.number = static_cast<int>(number)};
    if (kind == ptx) target.ptx_version = std::max(format(), 1);
    if ((field(40, 8) & family_flag) != 0) target.suffix = CodeTarget::Suffix::family;
    if ((field(40, 8) & exact_flag) != 0) target.suffix = CodeTarget::Suffix::exact;
    return target;
  }

 private:
  /// The version of PTX, or of the cubin's format, as in 87 for 8.7.
  [[nodiscard]] int format() const { return static_cast<int>(field(26, 2) * 10 + field(24, 2)); }

  /// nvcc's link step adds a module with no kernel, which would pass for code. Each limit lies
  /// between the size of such an entry and that of the smallest kernel.
  [[nodiscard]] bool is_empty(bool is_ptx) const {
    constexpr int larger_cubin_format = 18;  // For Blackwell, and for every card from CUDA 13.
    const std::uint64_t unpacked = field(56, 8) != 0 ? field(56, 8) : stored_size();
    if (is_ptx) return unpacked < 90;
    return unpacked < (format() >= larger_cubin_format ? 2400 : 1300);
  }
};

/// Reads entries up to `end`, and leaves `position` after the last that is whole. Nothing if they
/// do not fill that space exactly, as when the signature stands in other data by chance.
std::optional<CodeTargets> read_module(FileWindow& window, std::uint64_t& position,
                                       std::uint64_t end) {
  CodeTargets targets;
  while (position < end) {
    const FatbinEntry entry{window.from(position, entry_header_size)};
    const std::uint64_t left = end - position;
    if (entry.header.size() < entry_header_size || entry.own_size() < entry_header_size ||
        entry.own_size() > left || entry.stored_size() > left - entry.own_size()) {
      return std::nullopt;
    }
    if (const auto target = entry.target(); target && targets.size() < most_targets) {
      targets.insert(*target);
    }
    position += entry.own_size() + entry.stored_size();
  }
  return targets;
}

CodeFit fit_of_target(const CodeTarget& target, int card, const std::optional<Version>& driver) {
  const bool is_in_family = target.number / 10 == card / 10;
  const bool may_cross = target.is_ptx() && target.suffix == CodeTarget::Suffix::none;
  if (target.number > card || !(is_in_family || may_cross) ||
      (target.suffix == CodeTarget::Suffix::exact && target.number != card)) {
    return CodeFit::none;
  }
  if (!target.is_ptx()) return CodeFit::machine_code;
  return driver && !driver->reaches(target.cuda_needed()) ? CodeFit::ptx_too_new : CodeFit::ptx;
}

/// Whether the module is meant for every card of its time, and not for a few special ones.
bool is_general(const CodeTargets& targets, int card) {
  const auto [lowest, highest] = std::ranges::minmax(targets, {}, &CodeTarget::number);
  return lowest.number <= card && lowest.number / 10 != highest.number / 10;
}

}  // namespace

std::string CodeTarget::text() const {
  const char* ending = suffix == Suffix::exact ? "a" : "f";
  return fmt::format("{}_{}{}", is_ptx() ? "compute" : "sm", number,
                     suffix == Suffix::none ? "" : ending);
}

Version CodeTarget::cuda_needed() const {
  // From NVIDIA's history of PTX releases. Otherwise PTX 7.N came with CUDA 11.N, and so on.
  static const std::map<int, std::vector<int>> irregular = {
      {50, {8, 0}},  {60, {9, 0}},  {61, {9, 1}},  {62, {9, 2}},  {63, {10, 0}},
      {64, {10, 1}}, {65, {10, 2}}, {86, {12, 7}}, {87, {12, 8}}, {88, {12, 9}}};
  if (irregular.contains(ptx_version)) return Version(irregular.at(ptx_version));
  return Version({ptx_version / 10 + (ptx_version < 70 ? 3 : 4), ptx_version % 10});
}

CodeTargets GpuCode::targets() const {
  CodeTargets all;
  for (const auto& [own, count] : modules) all.insert(own.begin(), own.end());
  return all;
}

std::string describe(const CodeTargets& targets) {
  std::vector<CodeTarget> ordered(targets.begin(), targets.end());
  std::ranges::sort(ordered, {}, [](const CodeTarget& target) {
    return std::tuple(target.is_ptx(), target.number, target.suffix);
  });
  Strings names;
  for (const CodeTarget& target : ordered) add_once(names, target.text());
  return join(names);
}

// The whole file is searched, and not only its section `.nv_fatbin`, because cuFFT and TensorFlow
// keep most of their kernels among their data. That also serves Windows' and macOS' files.
GpuCode read_gpu_code(const fs::path& file) {
  GpuCode code;
  FileWindow window(file);
  const std::uint64_t file_size = fs::file_size(file);
  std::uint64_t position = 0;
  while (const auto start = window.find(fatbin_signature, position)) {
    const std::string_view header = window.from(*start, fatbin_header_size);
    position = *start + fatbin_header_size;
    if (header.size() < fatbin_header_size || position > file_size) break;
    const std::uint64_t size = little_endian(header.substr(fatbin_signature.size(), 8));
    if (size > file_size - position) continue;
    const auto targets = read_module(window, position, position + size);
    if (targets && !targets->empty() &&
        (code.modules.size() < most_target_sets || code.modules.contains(*targets))) {
      ++code.modules[*targets];
    }
  }
  return code;
}

CodeFit fit_of(const GpuCode& code, const Version& capability,
               const std::optional<Version>& driver_cuda) {
  const int card = capability.part(0) * 10 + capability.part(1);
  // For each fit, how many general modules have it or a better one.
  std::map<CodeFit, std::size_t> general;
  CodeFit best = CodeFit::none;
  for (const auto& [targets, count] : code.modules) {
    CodeFit fit = CodeFit::none;
    for (const CodeTarget& target : targets) {
      fit = std::max(fit, fit_of_target(target, card, driver_cuda));
    }
    best = std::max(best, fit);
    for (int each = 0; is_general(targets, card) && each <= static_cast<int>(fit); ++each) {
      general[static_cast<CodeFit>(each)] += count;
    }
  }
  // A stray module that was built with other flags says nothing of the library. In NVIDIA's own
  // libraries, a card that they support has code in a seventh of the general modules or more.
  constexpr std::size_t stray_share = 20;
  while (best != CodeFit::none && general[best] * stray_share < general[CodeFit::none]) {
    best = static_cast<CodeFit>(static_cast<int>(best) - 1);
  }
  return best;
}

}  // namespace gpusetup
