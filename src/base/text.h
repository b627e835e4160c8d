#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpusetup {

using Strings = std::vector<std::string>;

[[nodiscard]] std::string_view trim(std::string_view text);
[[nodiscard]] std::string lower(std::string_view text);
[[nodiscard]] std::string upper(std::string_view text);
[[nodiscard]] bool is_ascii(std::string_view text);
[[nodiscard]] bool is_utf8(const std::string& text);
/// Whether Windows would take a file's name for a device, a stream or another name.
[[nodiscard]] bool is_special_on_windows(const std::string& name);
/// As Windows counts and spells it.
[[nodiscard]] std::u16string to_utf16(const std::string& text);
/// The bytes of a text file as UTF-8, going by its byte order mark. Nothing for broken UTF-16.
[[nodiscard]] std::optional<std::string> without_byte_order_mark(const std::string& bytes);
[[nodiscard]] bool has(std::string_view text, std::string_view part);
[[nodiscard]] std::string replace_all(std::string text, std::string_view from, std::string_view to);

/// The trimmed, non-empty pieces between any of the separators.
[[nodiscard]] Strings split(std::string_view text, std::string_view separators);
/// "a/b/c" as "a" and "b/c".
[[nodiscard]] std::pair<std::string, std::string> split_root(const std::string& path);
[[nodiscard]] std::string join(const Strings& pieces, std::string_view separator = ", ");
/// "a, b and c"
[[nodiscard]] std::string join_with_and(Strings pieces);
/// The first few pieces, with dots for the rest.
[[nodiscard]] std::string abridged(Strings pieces);
[[nodiscard]] std::string last_lines(std::string_view text, std::size_t count);

[[nodiscard]] std::optional<std::uint64_t> parse_number(std::string_view text, int base = 10);

/// The number in up to eight bytes, the lowest first.
[[nodiscard]] std::uint64_t little_endian(std::string_view bytes);

/// The choice that `typed` is most likely a misspelling of. Ties go to the earlier choice.
[[nodiscard]] std::string nearest_spelling(std::string_view typed, const Strings& choices);

/// "278 MB", in powers of ten as download pages give them.
[[nodiscard]] std::string format_size(std::uint64_t bytes);
/// "1 file", "2 files".
[[nodiscard]] std::string counted(std::size_t count, std::string_view noun);

}  // namespace gpusetup
